package dev.berth.jvm;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertInstanceOf;
import static org.junit.jupiter.api.Assertions.assertThrows;

import dev.berth.Cluster;
import dev.berth.Profile;
import java.io.InputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Objects;
import java.util.concurrent.ExecutionException;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Opens Java tasks that release 0.2.0 left on Slurm. Never write the archive anew. */
class StoredCallsTest {
  private final Cluster cluster;

  StoredCallsTest(@TempDir Path work) throws Exception {
    try (InputStream archive = getClass().getResourceAsStream("calls-0.2.0.tar.gz")) {
      Files.copy(Objects.requireNonNull(archive), work.resolve("calls.tar.gz"));
    }
    Process tar =
        new ProcessBuilder("tar", "-xzof", "calls.tar.gz").directory(work.toFile()).start();
    assertEquals(0, tar.waitFor());
    this.cluster = Cluster.connect(Profile.local().workDir(work.toString()));
  }

  @AfterEach
  void close() {
    cluster.close();
  }

  @Test
  void readsAValue() throws Exception {
    Call<?> call = Jvm.on(cluster).call("20261231-030938-qgxet2fm", List.class);

    assertEquals(List.of(1, 2, 3), call.get());
    assertEquals("counting\n", call.job().await().stdout());
  }

  @Test
  void readsAnExceptionWithItsStackTrace() {
    Call<?> call = Jvm.on(cluster).call("20261231-030939-ary732tp", Object.class);

    Throwable cause = assertThrows(ExecutionException.class, call::get).getCause();

    assertEquals("diverged", assertInstanceOf(IllegalStateException.class, cause).getMessage());
    assertEquals("WriteRuns.java", cause.getStackTrace()[0].getFileName());
  }
}
