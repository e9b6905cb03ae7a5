package dev.berth.internal.submit;

import dev.berth.ClusterException;
import dev.berth.ConnectionException;
import dev.berth.JobException;
import dev.berth.JobSpec;
import dev.berth.internal.cluster.ClusterContext;
import dev.berth.internal.cluster.SubmitHosts;
import dev.berth.internal.job.Batch;
import dev.berth.internal.job.ConfiguredJobLimit;
import dev.berth.internal.job.JobMonitor;
import dev.berth.internal.job.JobTracker;
import dev.berth.internal.job.RunLoader;
import dev.berth.internal.rundir.RunFiles;
import dev.berth.internal.rundir.RunSpec;
import dev.berth.internal.rundir.RunStore;
import dev.berth.internal.rundir.SpecJson;
import dev.berth.internal.submit.Submitter.Receipt;
import dev.berth.internal.submit.Submitter.Rejection;
import dev.berth.internal.submit.WrapperSettings.Draft;
import dev.berth.internal.transport.Host;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.function.Function;
import java.util.stream.Stream;

/** Finds a run a host that takes it. */
public final class Submissions {
  /** A run that is on the cluster. Its spec is an earlier client's if the key was known. */
  record Placed(RunSpec spec, Batch batch) {}

  private final JobMonitor monitor;
  private final ClusterContext cluster;
  private final Submitter submitter;
  private final ConfiguredJobLimit room;
  private final Function<String, JobTracker> finder;

  /** Makes the service; {@code finder} attaches to any job by its id. */
  public Submissions(JobMonitor monitor, Function<String, JobTracker> finder) {
    this.monitor = monitor;
    this.cluster = monitor.engine();
    this.submitter = new Submitter(cluster);
    this.room = monitor.room();
    this.finder = finder;
  }

  public Submitter submitter() {
    return submitter;
  }

  public ConfiguredJobLimit room() {
    return room;
  }

  public WrapperSettings plans(Host host) {
    return new WrapperSettings(
        cluster.scheduler(host), host, cluster.hosts().address(host, cluster.scheduler()).text());
  }

  public Dependencies dependencies(List<String> ids) {
    return Dependencies.of(monitor, ids.stream().map(finder).toList());
  }

  /** Returns the hosts to try, in order. Each is logged in to only when it is reached. */
  public Iterable<Host> candidates(Dependencies after) {
    Optional<Host> fixed = after.host(cluster);
    SubmitHosts hosts = cluster.hosts();
    if (fixed.isPresent() || !cluster.scheduler().queuePerHost()) {
      return List.of(fixed.orElseGet(hosts::any));
    }
    // If none answers now, the last that did is waited for.
    Host first = hosts.any();
    return () ->
        Stream.concat(
                Stream.of(first),
                hosts.names().stream()
                    .filter(name -> !name.equals(first.name()))
                    .flatMap(name -> hosts.reach(name).stream()))
            .iterator();
  }

  public JobTracker submit(JobSpec job) {
    Draft draft = WrapperSettings.draft(cluster.hosts().primary(), job);
    cluster.writes().addTo(draft.files());
    SubmitWarnings.about(job).forEach(text -> cluster.reporter().notice("job " + job.name(), text));
    job.command().environment().ifPresent(cluster.environments()::stageForJob);
    return submit(draft);
  }

  public JobTracker submit(Draft draft) {
    Dependencies after = dependencies(draft.spec().shapes().get(0).after());
    Placed placed =
        place(
            draft.spec(),
            after,
            plans -> {
              RunFiles files = plans.single(draft, after.refs());
              after
                  .failure()
                  .ifPresent(
                      ending ->
                          files
                              .add("result", ending.text() + "\n")
                              .add("withdrawn", ending.reason() + "\n"));
              return files;
            });
    if (placed.spec.kind() != draft.spec().kind()) {
      throw new ClusterException(keyTaken(placed.spec));
    }
    boolean earlier = !placed.spec.created().equals(draft.spec().created());
    if (!placed.spec.command().equals(draft.spec().command())) {
      cluster
          .reporter()
          .notice(
              "job " + placed.spec.name(),
              "its key names an earlier job, which runs another command: " + placed.spec.command());
    } else if (earlier) {
      SubmitWarnings.otherRequest(placed.spec, draft.spec())
          .ifPresent(text -> cluster.reporter().notice("job " + placed.spec.name(), text));
    }
    return RunLoader.track(
        monitor, placed.spec, placed.batch, earlier || after.failure().isPresent());
  }

  Placed place(RunSpec run, Dependencies after, Function<WrapperSettings, RunFiles> files) {
    String folder = RunStore.folder(cluster.hosts().primary(), run.id());
    String path = folder + "/spec.json";
    boolean hasChoice = cluster.hosts().names().size() > 1 && cluster.scheduler().queuePerHost();
    List<Host> full = new ArrayList<>();
    List<String> refusals = new ArrayList<>();
    JobException unknown = null;
    // A host that seems full is still tried last: the limit may be one on running jobs alone.
    for (Iterable<Host> hosts : List.of(candidates(after), full)) {
      for (Host host : hosts) {
        if (hasChoice && !full.contains(host) && room.room(host, 1) == 0) {
          full.add(host);
          continue;
        }
        Receipt receipt;
        try {
          receipt = submitter.submit(host, request(run, folder, files.apply(plans(host))));
        } catch (JobException e) {
          // The folder is shared, so the next host finds out whether this one got anywhere.
          if (!(e.getCause() instanceof ConnectionException)) {
            throw e;
          }
          unknown = e;
          continue;
        }
        unknown = null;
        Optional<Rejection> rejection = receipt.rejection().filter(why -> !why.withdrawn());
        if (rejection.isEmpty()) {
          room.took(host, receipt.batch().spec().jobName(), 1);
          return new Placed(SpecJson.readRun(receipt.description(), path), receipt.batch());
        }
        discard(run);
        refusals.add(refusal(cluster, run, host, rejection.get()));
        if (!rejection.get().forLackOfRoom()) {
          throw new ClusterException(String.join("\n", refusals));
        }
      }
    }
    if (unknown != null) {
      throw unknown;
    }
    throw new ClusterException(
        String.join("\n", refusals)
            + " Try again later, or when some jobs have ended; a sweep feeds the queue by itself.");
  }

  /** If the clean-up fails, the refusal is reported all the same. */
  private void discard(RunSpec run) {
    try {
      cluster.store().remove(run.id());
    } catch (ConnectionException e) {
      throw e;
    } catch (ClusterException e) {
      cluster.reporter().notice("job " + run.name(), String.valueOf(e.getMessage()));
    }
  }

  private static Submitter.Request request(RunSpec run, String folder, RunFiles files) {
    return new Submitter.Request(
        run.id(),
        folder,
        files,
        "spec.json",
        text -> {
          RunSpec stored = SpecJson.readRun(text, folder + "/spec.json");
          return stored.batch().orElseThrow(() -> new ClusterException(keyTaken(stored)));
        },
        run.shapes().get(0).logPrefix());
  }

  public static String refusal(
      ClusterContext cluster, RunSpec run, Host host, Rejection rejection) {
    String what =
        switch (run.kind()) {
          case ALLOCATION -> "the allocation";
          case SWEEP -> "sweep \"" + run.name() + "\"";
          default -> "job \"" + run.name() + "\"";
        };
    return "%s refused %s on %s: %s"
        .formatted(cluster.scheduler().name(), what, host.name(), rejection.words().strip());
  }

  public static String keyTaken(RunSpec stored) {
    return "The key \"%s\" belongs to %s, which is a %s. Choose another key."
        .formatted(
            stored.key().orElse(""),
            stored.id(),
            stored.kind() == RunSpec.Kind.SWEEP ? "sweep" : "job");
  }
}
