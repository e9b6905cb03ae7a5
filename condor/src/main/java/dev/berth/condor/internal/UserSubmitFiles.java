package dev.berth.condor.internal;

import dev.berth.RefusedException;
import dev.berth.spi.JobRef;
import dev.berth.spi.Reply;
import dev.berth.spi.ScriptJob;
import dev.berth.spi.Sh;
import dev.berth.spi.Shell;
import dev.berth.spi.Site;
import dev.berth.spi.SubmitPlan;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** Submits a user's own submit file, and finds the jobs that it made. */
final class UserSubmitFiles {
  private static final String FILE = "user.sub";
  private static final int MOST_JOBS = 20_000;
  private static final Pattern FACTORY =
      Pattern.compile("(?im)^[ \\t]*(max_materialize|max_idle|materialize_max_idle)[ \\t]*=");
  private static final Pattern EXECUTABLE = Pattern.compile("(?im)^[ \\t]*executable[ \\t]*=(.*)");
  private static final Pattern QUEUE = Pattern.compile("(?im)^[ \\t]*queue\\b");
  private static final AdColumns COLUMNS =
      new AdColumns("ClusterId", "ProcId", "Iwd", "Out", "Err");

  private UserSubmitFiles() {}

  static SubmitPlan plan(Site site, Schedd schedd, String jobName, String directory, String text) {
    check(text);
    // Settings on the command line come before the file's own, so the user's log = wins.
    String submit =
        Sh.join(
            "condor_submit",
            "-terse",
            setting("log", directory + "/" + CondorEventLog.OWN_LOG),
            setting("dagman_log", schedd.eventLog(site)),
            setting("MY.DAGManNodesMask", ClassAdSyntax.string(CondorEventLog.WANTED_EVENTS)),
            setting("MY.BerthName", ClassAdSyntax.string(jobName)),
            setting("batch_name", jobName),
            "-file",
            directory + "/" + FILE);
    return new SubmitPlan(
        Map.of(FILE, text),
        schedd.setting() + "cd " + Sh.quote(site.expand(".")) + " && " + submit);
  }

  private static void check(String text) {
    Matcher queue = QUEUE.matcher(text);
    if (!queue.find()) {
      throw new RefusedException(
          "This is not an HTCondor submit file: it has no queue statement."
              + (text.contains("#SBATCH")
                  ? " It looks like a script for Slurm. Use submit(...), which works on both."
                  : " End it with a line \"queue\"."));
    }
    Matcher factory = FACTORY.matcher(text);
    if (factory.find()) {
      throw new RefusedException(
          ("Berth cannot follow a submit file that sets %s, because its jobs do not exist yet."
                  + " Take that line out, or submit a sweep with maxParallel.")
              .formatted(factory.group(1)));
    }
    if (EXECUTABLE.matcher(text).results().map(line -> line.group(1).strip()).distinct().count() > 1
        && EXECUTABLE.matcher(text).find(queue.end())) {
      throw new RefusedException(
          "This submit file changes its executable between queue statements, which makes several"
              + " clusters. Give each executable a file of its own.");
    }
  }

  private static String setting(String key, String value) {
    return key + "=" + ClassAdSyntax.submitValue(key, value);
  }

  static List<ScriptJob> jobs(Shell shell, JobRef submission) {
    String named = "BerthName == " + ClassAdSyntax.string(submission.jobName());
    Reply reply =
        shell
            .run(CondorScripts.ADS.with(COLUMNS.after(named, Integer.toString(MOST_JOBS))))
            .orThrow("condor_q could not list the jobs of " + submission.jobName());
    Map<Integer, ScriptJob> jobs = new TreeMap<>();
    for (ClassAd ad : COLUMNS.parse(reply.stdout())) {
      String stdout = path(ad, "Out");
      String stderr = path(ad, "Err");
      jobs.putIfAbsent(
          ad.index(),
          new ScriptJob(ad.index(), ad.id(), stdout, stderr.equals(stdout) ? "" : stderr));
    }
    return List.copyOf(jobs.values());
  }

  private static String path(ClassAd ad, String attribute) {
    String path = ad.text(attribute);
    if (path.isEmpty() || path.equals("/dev/null")) {
      return "";
    }
    return path.startsWith("/") ? path : ad.text("Iwd") + "/" + path;
  }
}
