package dev.berth.internal.storage;

import static dev.berth.Berth.cpu;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertTrue;

import dev.berth.Cluster;
import dev.berth.Command;
import dev.berth.Job;
import dev.berth.JobResult;
import dev.berth.Profile;
import dev.berth.StorageArea;
import dev.berth.spi.Layer;
import dev.berth.spi.Recipe;
import dev.berth.spi.RecipeFiles;
import dev.berth.spi.Script;
import dev.berth.spi.Site;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import org.junit.jupiter.api.Test;

class EnvironmentFolderTest extends RemovalFixture {
  /** An image that is one file, or an environment that is a tree. */
  private record Built(boolean image) implements Layer {
    @Override
    public Recipe recipe(Site site, List<Layer> outer) {
      String script =
          """
          [[ $1 != build ]] || { mkdir -p "$2/$berth_inner" && : >"$2/file"; exit; }
          PREFIXES+=$2$'\\n' exec "${@:3}"
          """;
      Recipe recipe = Recipe.of("built", Script.line(script)).input("inner", image ? "" : "lib");
      return image
          ? recipe.imageFrom(RecipeFiles.none())
          : recipe.environmentFrom(RecipeFiles.none());
    }
  }

  private static final Built TREE = new Built(false);
  private static final Command SHOW = Command.shell("printf %s \"$PREFIXES\"");

  @Test
  void environmentsGoToTheProfilesFolderAndImagesStay() {
    Cluster client = connect(withFolder());
    Command show = SHOW.in(new Built(true).then(TREE));
    List<String> prefixes = prefixes(client, show);
    assertTrue(prefixes.get(0).startsWith(work + "/images/"), prefixes.get(0));
    assertTrue(prefixes.get(1).startsWith(temp + "/kept/"), prefixes.get(1));
    StorageArea area = client.storage().area("environments").orElseThrow();
    assertTrue(prefixes.get(1).startsWith(area.path()), area.path());

    assertEquals(2, connect(withFolder()).storage().reclaim().size());
    assertEquals(prefixes, client.login().run(show).orThrow().stdout().lines().toList());
  }

  @Test
  void aBuildInTheWorkDirectoryServesItsJobAndIsFreedAfterIt() {
    Job job = cluster.submit(cpu(1), Command.shell(gate() + "; ls $PREFIXES").in(TREE));
    Cluster client = connect(withFolder());
    assertTrue(client.storage().area("old environments").isPresent());
    assertEquals(List.of(), client.storage().reclaim());
    openGate();
    job.await().orThrow();

    List<String> freed = client.storage().reclaim();
    assertEquals(List.of(work.resolve("envs")), freed.stream().map(this::parent).toList());
  }

  @Test
  void oneWorkDirectoryFreesNothingOfAnother() {
    connect(withFolder()).prepare(TREE);
    assertEquals(List.of(), connect(withFolder().workDir(temp + "/other")).storage().reclaim());
  }

  @Test
  void aTreeThatAPurgeHasReachedIsBuiltAgainAndAnImageFileIsNot() throws IOException {
    Command show = SHOW.in(new Built(true).then(TREE));
    List<String> before = prefixes(cluster, show);
    for (String prefix : before) {
      Files.delete(parent(prefix).resolve("unread"));
    }
    assertEquals(
        List.of(before.get(0), before.get(1).replace("/1.1/", "/1.2/")), prefixes(cluster, show));
    assertTrue(notices.toString().contains("has lost files"), notices.toString());
  }

  private Profile withFolder() {
    return profile().with("envDir", temp + "/kept");
  }

  private Path parent(String path) {
    return Path.of(path).getParent();
  }

  private static List<String> prefixes(Cluster client, Command show) {
    JobResult result = client.submit(cpu(1), show).await().orThrow();
    assertEquals("", result.stderr());
    return result.stdout().lines().toList();
  }
}
