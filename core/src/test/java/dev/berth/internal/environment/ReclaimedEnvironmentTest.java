package dev.berth.internal.environment;

import static dev.berth.Berth.cpu;
import static org.junit.jupiter.api.Assertions.assertEquals;

import dev.berth.Cluster;
import dev.berth.Command;
import dev.berth.Grid;
import dev.berth.Job;
import dev.berth.JobResult;
import dev.berth.JobSpec;
import dev.berth.Profile;
import dev.berth.Result;
import dev.berth.SweepSpec;
import dev.berth.spi.Layer;
import dev.berth.spi.Recipe;
import dev.berth.spi.RecipeFiles;
import dev.berth.spi.Script;
import dev.berth.spi.Site;
import java.nio.file.Path;
import java.util.List;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** One client uses an environment that another has just freed. */
class ReclaimedEnvironmentTest {
  private record Copied() implements Layer {
    private static final String SCRIPT =
        """
        [[ $1 != build ]] || exec cp -R "$3" "$2"
        COPY=$2 exec "${@:3}"
        """;

    @Override
    public Recipe recipe(Site site, List<Layer> outer) {
      return Recipe.of("copied", Script.line(SCRIPT))
          .environmentFrom(RecipeFiles.none().plus("file", "content"));
    }
  }

  private static final Command SHOW = Command.shell("cat \"$COPY/file\"").in(new Copied());

  private final Cluster cluster;
  private final Cluster other;

  ReclaimedEnvironmentTest(@TempDir Path work) {
    this.cluster = Cluster.connect(Profile.local().workDir(work.toString()));
    this.other = Cluster.connect(Profile.local().workDir(work.toString()));
    cluster.prepare(new Copied());
  }

  @AfterEach
  void close() {
    cluster.close();
    other.close();
  }

  @Test
  void aSubmitBuildsItBeforeTheJobStarts() {
    reclaim();
    assertRanWithNoBuild(cluster.submit(cpu(1), SHOW));
    reclaim();
    SweepSpec sweep = SweepSpec.of(Grid.of("n", 1), point -> JobSpec.of(cpu(1), SHOW));
    assertRanWithNoBuild(cluster.submit(sweep).jobs().get(0));
  }

  @Test
  void aCommandBuildsItFromTheFilesThatWereSetAside() {
    for (int round = 0; round < 2; round++) {
      reclaim();
      Result result = cluster.login().run(SHOW);
      assertEquals("content", result.stdout(), result.stderr());
    }
  }

  private void reclaim() {
    assertEquals(1, other.storage().reclaim().size());
  }

  private static void assertRanWithNoBuild(Job job) {
    JobResult result = job.await();
    assertEquals("content", result.stdout() + result.stderr());
  }
}
