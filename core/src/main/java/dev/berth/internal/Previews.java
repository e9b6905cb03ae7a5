package dev.berth.internal;

import dev.berth.Environment;
import dev.berth.JobSpec;
import dev.berth.Preview;
import dev.berth.Profile;
import dev.berth.SweepSpec;
import dev.berth.internal.cluster.Projects;
import dev.berth.internal.environment.CommandScript;
import dev.berth.internal.rundir.RunFiles;
import dev.berth.internal.rundir.Snapshot;
import dev.berth.internal.submit.BatchRequest;
import dev.berth.internal.sweep.SweepDraft;
import dev.berth.internal.transport.PathTemplate;
import dev.berth.spi.Scheduler;
import dev.berth.spi.Site;
import java.util.Collection;
import java.util.Collections;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;

/** Writes a submission's files with no connection. */
public final class Previews {
  private Previews() {}

  public static Preview of(Profile profile, JobSpec job) {
    Scheduler scheduler = new Schedulers(List.of()).offline(profile);
    Site site = new UnreachedSite(profile);
    BatchRequest request = BatchRequest.job(site, job, projects(site).sync(job.command()));
    return listing(
        site,
        request.run().id(),
        request.preview(scheduler, site),
        job.command().environment().stream().toList());
  }

  public static Preview of(Profile profile, SweepSpec sweep) {
    Scheduler scheduler = new Schedulers(List.of()).offline(profile);
    Site site = new UnreachedSite(profile);
    SweepDraft draft = SweepDraft.of(scheduler, site, sweep, projects(site)::sync);
    return listing(
        site, draft.spec().id(), draft.preview(scheduler, site), draft.environments().keySet());
  }

  /** A snapshot gets its name when it is made. */
  private static Projects projects(Site site) {
    return new Projects(
        project ->
            new Snapshot(site.workDir() + "/code/PROJECT/SNAPSHOT", Optional.empty(), false));
  }

  private static Preview listing(
      Site site, String id, RunFiles run, Collection<Environment> environments) {
    Map<String, String> files = new LinkedHashMap<>();
    run.shown().forEach((name, text) -> files.put("runs/" + id + "/" + name, text));
    environments.forEach(each -> files.putAll(CommandScript.previewFiles(site, each)));
    return new Listing(Collections.unmodifiableMap(files));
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
      return profile.user().orElse("$USER");
    }

    @Override
    public String workDir() {
      return expand(profile.workDir());
    }

    @Override
    public String machine() {
      return profile.settingList("hosts").stream().findFirst().orElse("localhost");
    }

    @Override
    public String expand(String path) {
      return path.equals(".") ? "~" : PathTemplate.isRelative(path) ? "~/" + path : path;
    }
  }
}
