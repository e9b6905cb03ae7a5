package dev.berth.jvm.internal.code;

import java.io.File;
import java.io.IOException;
import java.lang.module.ResolvedModule;
import java.net.MalformedURLException;
import java.net.URISyntaxException;
import java.net.URL;
import java.net.URLClassLoader;
import java.nio.file.Files;
import java.nio.file.Path;
import java.security.CodeSource;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.SortedMap;
import java.util.TreeMap;
import java.util.jar.Attributes;
import java.util.jar.JarFile;
import java.util.jar.Manifest;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** The jars and folders of one class loader that may be uploaded, without its parent's. */
final class ClassPath {
  private final ClassLoader loader;
  private final int urlCount;
  private final Set<Path> seen = new HashSet<>();
  private final List<Path> entries = new ArrayList<>();
  private final SortedMap<String, Path> modules = new TreeMap<>();

  ClassPath(ClassLoader loader) {
    this.loader = loader;
    URL[] urls = urls(loader);
    urlCount = urls.length;
    if (loader.equals(applicationLoader())) {
      for (String entry : System.getProperty("java.class.path", "").split(File.pathSeparator, -1)) {
        existing(new File(entry)).ifPresent(this::add);
      }
      ModuleLayer.boot().configuration().modules().forEach(this::add);
    }
    for (URL url : urls) {
      existing(url).ifPresent(this::add);
    }
  }

  List<Path> entries() {
    return entries;
  }

  SortedMap<String, Path> modules() {
    return modules;
  }

  /** Tells whether the loader has gained no entry, as JShell's can. */
  boolean isCurrent() {
    return urls(loader).length == urlCount;
  }

  /** Tells whether a class of this loader came from one of the entries or modules. */
  boolean holds(Class<?> type) {
    CodeSource source = type.getProtectionDomain().getCodeSource();
    return source != null
        && source.getLocation() != null
        && existing(source.getLocation())
            .filter(path -> entries.contains(path) || modules.containsValue(path))
            .isPresent();
  }

  private void add(ResolvedModule module) {
    module
        .reference()
        .location()
        .filter(location -> "file".equals(location.getScheme()))
        .flatMap(location -> existing(Path.of(location).toFile()))
        .filter(path -> !holdsUsersData(path))
        .ifPresent(path -> modules.put(module.name(), path));
  }

  private void add(Path entry) {
    if (!seen.add(entry) || holdsUsersData(entry)) {
      return;
    }
    if (Files.isDirectory(entry)) {
      entries.add(entry);
      return;
    }
    try (JarFile jar = new JarFile(entry.toFile(), false)) {
      // A launcher's jar is only a list of this machine's paths, which the node must not follow.
      if (jar.stream()
          .anyMatch(e -> !e.isDirectory() && !e.getName().equals(JarFile.MANIFEST_NAME))) {
        entries.add(entry);
      }
      for (String reference : references(jar.getManifest())) {
        // Eclipse writes "Class-Path: .", and the jar may lie among all of a user's downloads.
        resolve(entry, reference).filter(path -> !entry.startsWith(path)).ifPresent(this::add);
      }
    } catch (IOException notAJar) {
      // The JVM passes over such an entry too.
    }
  }

  private static List<String> references(@Nullable Manifest manifest) {
    String value =
        manifest == null ? null : manifest.getMainAttributes().getValue(Attributes.Name.CLASS_PATH);
    return value == null || value.isBlank() ? List.of() : List.of(value.strip().split("\\s+"));
  }

  @SuppressWarnings("deprecation") // The JVM reads these as URLs, which allow more than URIs.
  private static Optional<Path> resolve(Path jar, String reference) {
    try {
      return existing(new URL(jar.toUri().toURL(), reference));
    } catch (MalformedURLException ignored) {
      return Optional.empty();
    }
  }

  /** Tells whether this is the working directory, the home folder or a folder above either. */
  private static boolean holdsUsersData(Path entry) {
    return Stream.of(
            "", System.getProperty("user.home", ""), System.getenv().getOrDefault("HOME", ""))
        .flatMap(folder -> existing(new File(folder)).stream())
        .anyMatch(folder -> folder.startsWith(entry));
  }

  private static Optional<Path> existing(URL url) {
    if (!url.getProtocol().equals("file")) {
      return Optional.empty();
    }
    try {
      return existing(Path.of(url.toURI()).toFile());
    } catch (URISyntaxException | IllegalArgumentException notEscaped) {
      return existing(new File(url.getPath()));
    }
  }

  private static Optional<Path> existing(File file) {
    try {
      return Optional.of(file.toPath().toRealPath());
    } catch (IOException | IllegalArgumentException missing) {
      return Optional.empty();
    }
  }

  private static URL[] urls(ClassLoader loader) {
    return loader instanceof URLClassLoader withUrls ? withUrls.getURLs() : new URL[0];
  }

  /** Returns the loader of java.class.path, which a custom system loader has as its parent. */
  private static ClassLoader applicationLoader() {
    ClassLoader loader = ClassLoader.getSystemClassLoader();
    while (loader.getParent() != null
        && !loader.getParent().equals(ClassLoader.getPlatformClassLoader())) {
      loader = loader.getParent();
    }
    return loader;
  }
}
