package dev.berth.internal.profile;

import dev.berth.internal.profile.JsonTree.Kind;
import dev.berth.internal.text.Words;
import java.nio.file.Path;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeSet;
import org.jspecify.annotations.Nullable;

/** Works out a named profile's settings: each layer of JSON is laid over the one it extends. */
public final class ProfileLayers {
  private static final String EXTENDS = "extends";
  private static final Set<String> LOCAL_PATHS = Set.of("sshConfig", "identityFile");

  private final ProfileFile users;
  private final ProfileFile builtIn = ProfileFile.builtIn();
  private final Map<String, List<String>> settings = new LinkedHashMap<>();

  private ProfileLayers(ProfileFile users) {
    this.users = users;
  }

  public static Map<String, List<String>> settings(ProfileFile users, String name) {
    ProfileLayers layers = new ProfileLayers(users);
    if (!layers.exists(name)) {
      throw new IllegalArgumentException(
          layers.unknown(name) + " For a host that has no profile, use Profile.ssh(host).");
    }
    for (JsonTree layer : layers.baseFirst(name)) {
      Map<String, JsonTree> seen = new HashMap<>();
      layer.members().forEach((key, value) -> layers.apply(key, value, seen));
    }
    return layers.settings;
  }

  private Deque<JsonTree> baseFirst(String name) {
    Deque<JsonTree> layers = new ArrayDeque<>();
    Set<String> chain = new LinkedHashSet<>(List.of(name));
    String current = name;
    for (JsonTree link = add(name, layers); link != null; link = add(current, layers)) {
      current = link.text();
      if (link.kind() != Kind.SCALAR) {
        throw link.error("\"extends\" takes the name of one profile.");
      }
      if (!exists(current)) {
        throw link.error(unknown(current));
      }
      if (!chain.add(current)) {
        throw link.error(circle(new ArrayList<>(chain), current));
      }
    }
    return layers;
  }

  /**
   * Adds the layers of one name, and returns their "extends". A user's profile overrides the
   * built-in one of its name, unless it extends another.
   */
  private @Nullable JsonTree add(String name, Deque<JsonTree> layers) {
    JsonTree own = users.profiles().get(name);
    JsonTree site = builtIn.profiles().get(name);
    JsonTree link = null;
    if (own != null) {
      if (own.kind() != Kind.OBJECT) {
        throw own.error("Profile \"" + name + "\" must be an object, like {\"host\": \"login\"}.");
      }
      layers.push(own);
      link = own.members().get(EXTENDS);
    }
    if (link != null && link.kind() == Kind.NULL) {
      return null;
    }
    if (site != null && (link == null || link.text().equals(name))) {
      layers.push(site);
      link = site.members().get(EXTENDS);
    }
    return link;
  }

  private void apply(String written, JsonTree value, Map<String, JsonTree> seen) {
    String key = written.equals("host") ? "hosts" : written;
    if (key.equals(EXTENDS)) {
      return;
    }
    if (value.kind() == Kind.OBJECT && ProfileKeys.isGroup(key)) {
      value.members().forEach((inner, member) -> apply(key + "." + inner, member, seen));
      return;
    }
    JsonTree earlier = seen.put(key, value);
    if (earlier != null) {
      throw value.error(JsonTree.twice(key, earlier));
    }
    try {
      if (value.kind() == Kind.NULL && ProfileKeys.isGroup(key)) {
        // A null removes only inherited keys, even if it follows this profile's own.
        settings.keySet().removeIf(held -> held.startsWith(key + ".") && !seen.containsKey(held));
      } else {
        set(key, value);
      }
    } catch (IllegalArgumentException bad) {
      throw value.error(String.valueOf(bad.getMessage()));
    }
  }

  private void set(String key, JsonTree value) {
    ProfileKey row = ProfileKeys.find(key);
    boolean isList = value.kind() == Kind.ARRAY && row.type() == ProfileKey.Type.LIST;
    List<JsonTree> items = isList || value.kind() == Kind.NULL ? value.items() : List.of(value);
    List<String> values = items.stream().map(item -> text(key, row, item)).toList();
    if (values.isEmpty()) {
      settings.remove(key);
    } else {
      settings.put(key, values);
    }
  }

  private String text(String key, ProfileKey row, JsonTree item) {
    if (item.kind() != Kind.SCALAR) {
      String expected =
          row.type() == ProfileKey.Type.LIST ? "a list of plain values" : "one plain value";
      throw item.error("Profile key \"" + key + "\" takes " + expected + ".");
    }
    if (LOCAL_PATHS.contains(key) && item.text().matches("(?s).*\\p{Cc}.*")) {
      throw item.error("A backslash must be doubled in JSON. Write a Windows path as \"C:/temp\".");
    }
    String text = row.isFamily() ? item.text() : item.text().strip();
    if (row.type() == ProfileKey.Type.NUMBER) {
      text = text.replaceFirst("\\.0+$", "");
    }
    row.validate(key, text);
    return LOCAL_PATHS.contains(key) && isRelative(text)
        ? users.folder().resolve(text).toString()
        : text;
  }

  private static boolean isRelative(String path) {
    return !path.matches("[~%$].*") && !Path.of(path).isAbsolute();
  }

  private boolean exists(String name) {
    return users.profiles().containsKey(name) || builtIn.profiles().containsKey(name);
  }

  private String unknown(String name) {
    Set<String> known = new TreeSet<>(users.profiles().keySet());
    known.addAll(builtIn.profiles().keySet());
    return "There is no profile \"%s\" in %s or built in. Did you mean \"%s\"? Known: %s."
        .formatted(
            name,
            users.source(),
            Words.nearest(name, known).orElseThrow(),
            String.join(", ", known.stream().limit(30).toList()));
  }

  private static String circle(List<String> chain, String repeated) {
    List<String> ring = chain.subList(chain.indexOf(repeated), chain.size());
    String shown = String.join(" -> ", ring.subList(0, Math.min(ring.size(), 10)));
    return "Profiles extend each other in a circle: %s -> %s%s. Remove one \"extends\"."
        .formatted(shown, ring.size() > 10 ? "... -> " : "", repeated);
  }
}
