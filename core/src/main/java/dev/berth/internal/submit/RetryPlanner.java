package dev.berth.internal.submit;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.berth.Command;
import dev.berth.JobSpec;
import dev.berth.NotFoundException;
import dev.berth.RefusedException;
import dev.berth.internal.cluster.ClusterContext;
import dev.berth.internal.cluster.Projects;
import dev.berth.internal.environment.LocalFolders;
import dev.berth.internal.json.JobSpecFormat;
import dev.berth.internal.rundir.After;
import dev.berth.internal.rundir.RetryStore;
import dev.berth.internal.rundir.RunFiles;
import dev.berth.internal.rundir.StoredJob;
import dev.berth.internal.rundir.SyncedCode;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.function.Consumer;
import java.util.function.UnaryOperator;
import java.util.regex.MatchResult;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/** Makes the specs of retries out of what the old jobs stored. One call of the user's has one. */
public final class RetryPlanner {
  /**
   * A job to run again.
   *
   * @param title names it in errors
   * @param afterIsMet whether its dependencies are known to be met, since a job started on them
   */
  public record OldJob(String title, StoredJob stored, boolean afterIsMet) {}

  /** A job to submit, whose code is on the cluster. */
  public record NewJob(JobSpec spec, SyncedCode code) {}

  private final ClusterContext cluster;
  private final RetryStore store;
  private final RetryDependencies dependencies;
  private final Projects fresh;
  private final Map<SyncedCode, Projects> reusing = new HashMap<>();
  private final Pattern copyOfCode;
  private boolean toldOfNewCode;

  public RetryPlanner(ClusterContext cluster, Submitter submitter) {
    this.cluster = cluster;
    this.store = new RetryStore(cluster.store());
    this.dependencies = new RetryDependencies(submitter);
    this.fresh = cluster.projects();
    this.copyOfCode =
        Pattern.compile(
            Pattern.quote(cluster.site().workDir() + "/code/")
                + "[^/]+/([0-9a-f]{32}|\\d{8}-\\d{6}-[0-9a-f]{8})");
  }

  /** Returns the error for a job that has no stored spec. */
  public static RefusedException noSpec(String title, String mend) {
    return new RefusedException(
        "%s has no stored spec: an earlier release of Berth submitted it, its environment has a layer that cannot go to JSON, or a purge took the file. %s"
            .formatted(title, mend));
  }

  /** Returns a new job for each old one, or throws before anything is queued. */
  public List<NewJob> plan(List<OldJob> jobs, UnaryOperator<JobSpec> change) {
    Map<String, byte[]> secrets =
        store.read(
            jobs.stream()
                .filter(old -> !old.stored.spec().command().missingSecrets().isEmpty())
                .map(RetryPlanner::secretsFile)
                .toList());
    List<NewJob> planned = new ArrayList<>();
    Map<String, String> titleByPath = new LinkedHashMap<>();
    for (OldJob old : jobs) {
      JobSpec spec = changed(old, change);
      String kept = new String(secrets.getOrDefault(secretsFile(old), new byte[0]), UTF_8);
      Command command = withSecrets(old, spec.command(), RunFiles.readSecrets(kept));
      NewJob job = new NewJob(spec.command(command), code(old.stored, command));
      codePaths(job).forEach(path -> titleByPath.putIfAbsent(path, old.title));
      planned.add(job);
    }
    List<String> missing = store.missing(titleByPath.keySet());
    if (!missing.isEmpty()) {
      throw new NotFoundException(
          "%s cannot be retried, since its code at %s on %s is gone, as after reclaim() or a purge. To run today's code, submit it anew."
              .formatted(titleByPath.get(missing.get(0)), missing.get(0), cluster.site().name()));
    }
    return planned;
  }

  private static String secretsFile(OldJob old) {
    return old.stored.inputs() + "/secrets";
  }

  private JobSpec changed(OldJob old, UnaryOperator<JobSpec> change) {
    JobSpec before = old.stored.spec();
    JobSpec spec =
        Objects.requireNonNull(
            change.apply(edited(before, json -> json.remove(List.of("key", "after", "afterEnd")))),
            "The change gave null. Return a spec, as in s -> s.resumable().");
    if (spec.key().isPresent() && spec.key().equals(before.key())) {
      throw new IllegalArgumentException(
          "The key \"%s\" names the old job, so its retry needs another key, or none."
              .formatted(spec.key().get()));
    }
    After waited = new After(before.after(), before.afterEnd());
    if (old.afterIsMet || waited.isEmpty()) {
      return spec;
    }
    After added = new After(spec.after(), spec.afterEnd());
    After all = dependencies.of(old.title, waited, added);
    return edited(
        spec,
        json -> {
          all.succeeded().forEach(json.putArray("after")::add);
          all.ended().forEach(json.putArray("afterEnd")::add);
        });
  }

  /** Changes what no fluent method can, by way of JSON. The command stays as it is. */
  private static JobSpec edited(JobSpec spec, Consumer<ObjectNode> edit) {
    ObjectNode json = JobSpecFormat.write(spec.command(Command.of("true")));
    edit.accept(json);
    return JobSpecFormat.read(json).command(spec.command());
  }

  private static Command withSecrets(OldJob old, Command changed, Map<String, String> kept) {
    Command command = changed;
    List<String> lost = new ArrayList<>();
    for (String name : changed.missingSecrets()) {
      String value = kept.get(name);
      if (value == null) {
        lost.add(name);
      } else {
        command = command.secretEnv(name, value);
      }
    }
    if (!lost.isEmpty()) {
      throw new RefusedException(
          "%s had secrets that are no longer on the cluster: %s. Give each again in the retry's change, as in s -> s.command(s.command().secretEnv(\"%s\", value))."
              .formatted(old.title, String.join(", ", lost), lost.get(0)));
    }
    return command;
  }

  /** The old snapshots serve for as long as the command names the same local folders. */
  private SyncedCode code(StoredJob old, Command command) {
    Command before = old.spec().command();
    if (!command.project().equals(before.project())) {
      if (command.project().isPresent() && !toldOfNewCode) {
        toldOfNewCode = true;
        cluster.notice(
            "retry",
            "the change names another project, or other linked or kept folders, so the retry runs the code as it is now.");
      }
      return fresh.sync(command);
    }
    if (localPackages(command).equals(localPackages(before))) {
      return old.code();
    }
    Projects projects = reusing.computeIfAbsent(old.code(), code -> cluster.projects());
    before
        .project()
        .ifPresent(project -> projects.reusing(project, old.code().project().orElseThrow()));
    return projects.sync(command);
  }

  private static List<Path> localPackages(Command command) {
    return command.environment().map(LocalFolders::of).orElse(List.of());
  }

  /** A command may also name code by its path: a Java task does, and so does a user's own sync. */
  private Stream<String> codePaths(NewJob job) {
    Command placed = job.code.applyTo(job.spec.command());
    Stream<String> named =
        Stream.of(placed.argv(), placed.env().values(), placed.directory().stream().toList())
            .flatMap(texts -> texts.stream())
            .flatMap(text -> copyOfCode.matcher(text).results().map(MatchResult::group));
    return Stream.concat(job.code.project().stream().map(code -> code.remotePath()), named);
  }
}
