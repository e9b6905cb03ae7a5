package dev.berth.integration.training;

import static dev.berth.JobState.FAILED;
import static dev.berth.JobState.SUCCEEDED;
import static dev.berth.JobState.TIMED_OUT;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertThrows;

import dev.berth.Grid;
import dev.berth.Job;
import dev.berth.JobResult;
import dev.berth.JobSpec;
import dev.berth.Sweep;
import dev.berth.SweepSpec;
import dev.berth.spi.Sh;
import dev.berth.testkit.contract.LocalFixture;
import dev.berth.testkit.contract.SchedulerFixture;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.EnabledOnOs;
import org.junit.jupiter.api.condition.OS;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Which processes a warning reaches, and what an exit after it means. No scheduler is needed. */
@EnabledOnOs(OS.LINUX)
class WarningTest extends TrainingTestBase {
  @Override
  protected SchedulerFixture newFixture() {
    return new LocalFixture();
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "python3 saver.py --workers fork",
        "python3 saver.py --workers spawn",
        "python3 saver.py --workers spawn --style guarded",
        "python3 saver.py --workers forkserver",
        "python3 saver.py --style sigwait",
        "python3 saver.py --workers fork 2>&1 | tee log",
        "python3 saver.py --exit 0 | cat | tee log",
        "exec > >(tee log); python3 saver.py; true",
        "trap : USR2; python3 saver.py | tee log",
        "trap '' USR2; python3 saver.py | tee log",
        "timeout 300 bash -c 'python3 saver.py; true'",
        "sleep 300 & python3 saver.py"
      })
  void onlyTheTrainerGetsTheWarning(String line) {
    Job job = warned(spec(line), 1);

    assertResumed(job, 1);
    assertFalse(job.explain().contains("warning"), job.explain());
  }

  @ParameterizedTest
  @ValueSource(strings = {"INT", "HUP", "USR1", "URG"})
  void soItIsWithEverySignal(String signal) {
    String line = "python3 saver.py --workers fork --signal %s | tee log".formatted(signal);
    assertResumed(warned(spec(line).warningSignal(signal), 1), 1);
  }

  @Test
  void ranksInSessionsOfTheirOwnSaveAndTheLaunchersZeroIsNoFinish() {
    assertResumed(warned(spec("python3 launcher.py saver.py --workers fork"), 2), 2);
  }

  @Test
  void aDriverWithNoHandlerDoesNotGoOnAsIfItsTrainerHadFinished() {
    String driver =
        "import os; os.system('python3 saver.py'); print('goes on in', os.environ['BERTH_ATTEMPT'])";

    String output = assertResumed(warned(spec("python3 -c " + Sh.quote(driver)), 1), 1).stdout();

    assertEquals(
        List.of("goes on in 2"), output.lines().filter(it -> it.startsWith("goes")).toList());
  }

  @Test
  void forksAreWarnedWhenTheirParentOnlyWaitsForThem() {
    String parent =
        """
        import multiprocessing, runpy, signal, sys
        signal.signal(signal.SIGUSR2, lambda *_: None)
        child = multiprocessing.get_context("fork").Process(target=runpy.run_path, args=("saver.py", None, "__main__"))
        child.start()
        child.join()
        sys.exit(child.exitcode)
        """;
    assertResumed(warned(spec("python3 -c " + Sh.quote(parent)), 1), 1);
  }

  @Test
  void aWriterThatIgnoresTheWarningMayFinishAfterTheTrainer() {
    String line =
        """
        cat written && exit
        (trap '' USR2; until [ -e "$BERTH_CHECKPOINT_DIR/rank0" ]; do sleep 0.2; done
          sleep 3; echo by the writer >written) &
        exec python3 saver.py
        """;

    assertMentions(assertEnds(SUCCEEDED, warned(spec(line), 1)).stdout(), "by the writer");
  }

  @Test
  void aShellGoesOnToNoFurtherLineAndCleansUpOnlyAfterTheSave() {
    String line =
        """
        trap 'echo "cleans $(cat "$BERTH_CHECKPOINT_DIR/rank0")"' EXIT
        python3 saver.py
        echo "evaluates in attempt $BERTH_ATTEMPT"
        """;

    String output = assertResumed(warned(spec(line), 1), 1).stdout();

    assertMentions(output, "rank 0 saves\ncleans step 7;\n", "evaluates in attempt 2");
    assertFalse(output.contains("evaluates in attempt 1"), output);
  }

  @Test
  void aShellsOwnTrapRunsWithoutWaitingForItsForegroundCommand() {
    String line =
        """
        [ $BERTH_ATTEMPT = 2 ] && exit
        exec > >(tee log)
        trap 'kill $helper && echo "the helper lived"; exit 1' USR2
        sleep 300 & helper=$!
        python3 saver.py --style none
        """;

    assertMentions(assertEnds(SUCCEEDED, warned(spec(line), 1)).stdout(), "the helper lived");
  }

  @Test
  void aProgramWithNoHandlerForTheWarningSavesOnTermAndIsExplained() {
    JobSpec spec = spec("python3 saver.py --signal TERM --exit 0 --workers fork --helper");
    Job job = warned(spec.warningTime(Duration.ofSeconds(12)), 1);

    assertResumed(job, 1);
    assertMentions(job.explain(), "attempt 1, nothing handled the warning USR2", "warningSignal");
  }

  @Test
  void aJvmIsSparedUsr2AndRunsItsShutdownHook() {
    cluster()
        .files()
        .write(
            fixture().folder() + "/Main.java",
            """
            class Main {
              public static void main(String[] args) throws Exception {
                Runtime.getRuntime().addShutdownHook(new Thread(() -> System.out.println("hook")));
                System.out.println("rank 0 trains as " + ProcessHandle.current().pid());
                Thread.sleep(300_000);
              }
            }
            """);
    Path java = Path.of(System.getProperty("java.home"), "bin", "java");
    JobSpec spec = spec("[ $BERTH_ATTEMPT = 2 ] || exec '" + java + "' Main.java");
    Job job = warned(spec.warningTime(Duration.ofSeconds(8)), 1);

    assertMentions(assertEnds(SUCCEEDED, job).stdout(), "hook");
    assertMentions(job.explain(), "nothing handled the warning");
  }

  @Test
  void aJobThatNeverUsesItsWarningIsNotToldToAskForMoreTime() {
    Job job = cluster().submit(JobSpec.of(SMALL.time("6s"), "sleep 300").resumable(2));

    assertMentions(assertEnds(TIMED_OUT, job).reason(), "nothing handled its warning");
    assertFalse(job.explain().contains("time(...)"), job.explain());
  }

  @Test
  void exitZeroAfterAWarningSucceedsWithAReason() {
    JobResult result = assertEnds(SUCCEEDED, warned(spec("python3 saver.py --exit 0"), 1));

    assertEquals(1, result.attempts().size());
    assertMentions(result.reason(), "just after a warning", "finishedWhen");
  }

  @Test
  void finishedWhenDecidesWhatExitZeroMeans() {
    JobSpec saves = spec("python3 saver.py --exit 0");
    Job unfinished = warned(saves.finishedWhen("$BERTH_CHECKPOINT_DIR/model"), 1);
    Job finished = warned(saves.finishedWhen("${BERTH_CHECKPOINT_DIR}/rank0"), 1);
    Job relative = warned(saves.finishedWhen("saver.py"), 1);
    Job unwarned = cluster().submit(spec("true").finishedWhen("it's $5 *"));
    Job failed = cluster().submit(spec("exit 3").finishedWhen("saver.py"));

    assertEquals("", assertResumed(unfinished, 1).reason());
    for (Job job : List.of(finished, relative, unwarned)) {
      assertEquals(1, assertEnds(SUCCEEDED, job).attempts().size());
      assertEquals("", job.await().reason());
    }
    assertEnds(FAILED, failed);
  }

  @Test
  void eachPointOfASweepHasItsOwnFinishedWhen() {
    Sweep sweep =
        cluster()
            .submit(
                SweepSpec.of(
                    Grid.of("file", "model", "rank0"),
                    point ->
                        spec("python3 saver.py --exit 0")
                            .finishedWhen("$BERTH_CHECKPOINT_DIR/" + point.get("file"))));
    sweep.jobs().forEach(job -> warn(job, "USR2", 1));

    assertResumed(sweep.jobs().get(0), 1);
    assertEquals(1, assertEnds(SUCCEEDED, sweep.jobs().get(1)).attempts().size());
  }

  @Test
  void refusesAFinishedWhenThatCouldNotWork() {
    JobSpec once = JobSpec.of(SMALL, "true").finishedWhen("model");
    JobSpec unknown = spec("true").finishedWhen("$OUT/model");

    assertMentions(
        assertThrows(IllegalArgumentException.class, () -> cluster().submit(once)).getMessage(),
        "resumable()");
    assertMentions(
        assertThrows(IllegalArgumentException.class, () -> cluster().submit(unknown)).getMessage(),
        "$OUT");
    assertEquals(List.of(), cluster().jobs());
  }

  private JobSpec spec(String line) {
    return JobSpec.of(SMALL.time("30m"), shell(line))
        .resumable(2)
        .warningTime(Duration.ofMinutes(20));
  }

  private Job warned(JobSpec spec, int ranks) {
    Job job = cluster().submit(spec);
    warn(job, spec.warningSignal(), ranks);
    return job;
  }

  private void warn(Job job, String signal, int ranks) {
    awaitRanks(job, ranks);
    signalJobScript(job, signal);
  }
}
