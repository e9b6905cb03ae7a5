package dev.berth.internal;

import dev.berth.JobSpec;
import dev.berth.Preview;
import dev.berth.Profile;
import dev.berth.internal.job.Plans;
import dev.berth.internal.store.CommandScript;
import dev.berth.spi.Site;
import java.util.Collections;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;

/** Writes a submission's files with no connection. */
public final class Previews {
  private Previews() {}

  public static Preview of(Profile profile, JobSpec job) {
    Plans plans = plans(profile);
    Plans.Draft draft = Plans.draft(plans.site(), job);
    Map<String, String> files = new LinkedHashMap<>();
    plans
        .single(draft, List.of())
        .shown()
        .forEach((name, text) -> files.put("runs/" + draft.spec().id() + "/" + name, text));
    job.command()
        .environment()
        .ifPresent(
            environment -> files.putAll(CommandScript.previewFiles(plans.site(), environment)));
    return new Listing(Collections.unmodifiableMap(files));
  }

  private static Plans plans(Profile profile) {
    Site site = new UnreachedSite(profile);
    return new Plans(new Schedulers(List.of()).offline(profile), site, site.machine());
  }

  private record Listing(Map<String, String> files) implements Preview {
    @Override
    public String toString() {
      StringBuilder text = new StringBuilder();
      files.forEach(
          (name, content) ->
              text.append("\n==> " + name + " <==\n" + content.stripTrailing() + "\n"));
      return text.toString();
    }
  }

  private record UnreachedSite(Profile profile) implements Site {
    @Override
    public String user() {
      return profile.setting("user").orElse("$USER");
    }

    @Override
    public String workDir() {
      return expand(profile.setting("workDir").orElseThrow());
    }

    @Override
    public String machine() {
      return profile.settingList("hosts").stream().findFirst().orElse("localhost");
    }

    @Override
    public String expand(String path) {
      return path.equals(".") ? "~" : path.matches("(?s)[/~$].*") ? path : "~/" + path;
    }
  }
}
