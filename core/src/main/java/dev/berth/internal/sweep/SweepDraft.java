package dev.berth.internal.sweep;

import dev.berth.Command;
import dev.berth.Environment;
import dev.berth.JobSpec;
import dev.berth.Point;
import dev.berth.SweepSpec;
import dev.berth.internal.rundir.JobShape;
import dev.berth.internal.rundir.RunFiles;
import dev.berth.internal.rundir.RunIds;
import dev.berth.internal.rundir.RunSpec;
import dev.berth.internal.rundir.RunSpec.Kind;
import dev.berth.internal.rundir.RunSpec.PointSpec;
import dev.berth.internal.rundir.RunStore;
import dev.berth.internal.rundir.Snapshot;
import dev.berth.internal.rundir.SpecJson;
import dev.berth.internal.rundir.SubmittedFiles;
import dev.berth.internal.rundir.SyncedCode;
import dev.berth.internal.rundir.Workers;
import dev.berth.internal.submit.BatchRequest;
import dev.berth.spi.Scheduler;
import dev.berth.spi.Site;
import java.time.Instant;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.OptionalInt;
import java.util.Set;
import java.util.function.Function;
import java.util.regex.Pattern;
import java.util.stream.IntStream;

/**
 * The files that a sweep's run directory starts with.
 *
 * @param submitted the points' specs, whose files are made only for a real submit
 * @param environments a command in each environment, as it runs on the cluster
 */
public record SweepDraft(
    RunSpec spec,
    RunFiles files,
    SubmittedFiles submitted,
    Map<Environment, Command> environments,
    Set<String> notices) {
  private static final Pattern UNSAFE = Pattern.compile("^[-.]|[^A-Za-z0-9_.,=+-]");
  private static final int LONGEST_NAME = 200;

  /** Asks for each point's job, and checks it against the site's rules and the scheduler's. */
  public static SweepDraft of(
      Scheduler scheduler, Site site, SweepSpec sweep, Function<Command, SyncedCode> sync) {
    String id = RunIds.forKey(sweep.key());
    String folder = RunStore.folder(site, id);
    PointFiles jobs =
        new PointFiles(site, sweep.name(), sweep.workerResources().isPresent(), folder, folder);
    Set<String> outputs = new HashSet<>();
    List<PointSpec> points = new ArrayList<>();
    String firstCommand = "";
    Optional<Snapshot> firstCode = Optional.empty();
    for (Point point : sweep.grid()) {
      JobSpec job = jobFor(sweep, point);
      String output = outputName(point, points.size(), outputs);
      SyncedCode code = sync.apply(job.command());
      firstCode = points.isEmpty() ? code.project() : firstCode;
      firstCommand = points.isEmpty() ? job.command().toString() : firstCommand;
      points.add(new PointSpec(point.values(), jobs.add(points.size(), job, code, output), output));
    }
    Optional<Workers> workers =
        sweep
            .workerResources()
            .map(
                asked ->
                    Packing.workers(site, asked, sweep.workerCount().orElseThrow(), jobs.shapes()));
    RunSpec spec =
        new RunSpec(
            id,
            Kind.SWEEP,
            sweep.name(),
            Instant.now(),
            sweep.key(),
            firstCommand,
            firstCode,
            List.copyOf(jobs.shapes()),
            Optional.empty(),
            List.copyOf(points),
            sweep.maxParallel(),
            workers);
    // What the scheduler cannot do is found now, and not after other points were submitted.
    Set<Integer> checked = new HashSet<>();
    for (int i = 0; i < points.size(); i++) {
      if (!checked.add(points.get(i).shape())) {
        continue;
      }
      if (workers.isPresent()) {
        JobShape shape = spec.shapes().get(points.get(i).shape());
        Packing.check(workers.get().resources(), Point.of(points.get(i).values()), shape);
      } else {
        BatchRequest.array(site, spec, 0, List.of(Integer.toString(i)), OptionalInt.empty())
            .preview(scheduler, site);
      }
    }
    Set<String> notices = new LinkedHashSet<>(jobs.notices());
    if (workers.isPresent()) {
      Packing.checkDependencies(spec.shapes());
      Packing.aboutTime(workers.get().resources(), spec.shapes()).ifPresent(notices::add);
    }
    RunFiles files =
        new RunFiles()
            .add("spec.json", SpecJson.write(spec))
            .add("origin", origin(scheduler.name(), spec) + "\n")
            .addAll(jobs.finish());
    return new SweepDraft(spec, files, jobs.submitted(), jobs.environments(), notices);
  }

  /** Returns the line that tells a sweep from a later one of the same key, and who can feed it. */
  static String origin(String scheduler, RunSpec spec) {
    return scheduler + " " + spec.created();
  }

  /** Returns the files with those of the first batches, as an empty queue would take them. */
  public RunFiles preview(Scheduler scheduler, Site site) {
    int size = spec.points().size();
    int room = Math.min(size, site.profile().settingInt("limits.jobs").orElse(size));
    int parallelism = spec.maxParallel().orElse(size);
    List<String> names = IntStream.range(0, size).mapToObj(Integer::toString).toList();
    RunFiles all = new RunFiles().addAll(files);
    if (spec.workers().isPresent()) {
      Workers asked = spec.workers().get();
      int wanted = Packing.workersFor(asked, spec.shapes(), Math.min(size, parallelism));
      int count = Math.max(1, Math.min(wanted, room));
      BatchRequest request =
          ArrayPlan.pack(names, new Workers(asked.resources(), count, 0), count, parallelism)
              .get(0)
              .packedRequest(
                  site,
                  spec,
                  0,
                  name -> spec.shapes().get(spec.shapeIndex(name)),
                  name -> Optional.empty());
      return all.addAll("batches/0/", request.preview(scheduler, site));
    }
    int number = 0;
    for (ArrayPlan array :
        ArrayPlan.cut(names.subList(0, room), spec::shapeIndex, size, parallelism)) {
      BatchRequest request =
          BatchRequest.array(site, spec, number, array.names(), array.maxParallel());
      all.addAll("batches/" + number++ + "/", request.preview(scheduler, site));
    }
    return all;
  }

  private static JobSpec jobFor(SweepSpec sweep, Point point) {
    String noJob = "The sweep's function gave null for %s. Leave points out with Grid.filter.";
    JobSpec job = Objects.requireNonNull(sweep.jobFor(point), () -> noJob.formatted(point));
    PointFiles.refuseKey(point, job);
    return job;
  }

  /** Returns a folder name that no other point has, even on a disk that ignores case. */
  private static String outputName(Point point, int index, Set<String> taken) {
    String safe = UNSAFE.matcher(point.name()).replaceAll("_");
    String name = safe.substring(0, Math.min(safe.length(), LONGEST_NAME));
    return taken.add(name.toLowerCase(Locale.ROOT)) ? name : name + "@" + index;
  }
}
