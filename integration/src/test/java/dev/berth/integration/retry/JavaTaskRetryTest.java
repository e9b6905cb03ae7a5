package dev.berth.integration.retry;

import static dev.berth.JobState.FAILED;
import static java.util.concurrent.TimeUnit.SECONDS;
import static org.junit.jupiter.api.Assertions.assertEquals;

import dev.berth.Cluster;
import dev.berth.Job;
import dev.berth.jvm.Call;
import dev.berth.jvm.Jvm;
import dev.berth.jvm.TaskContext;
import dev.berth.testkit.contract.Contract;
import dev.berth.testkit.contract.LocalFixture;
import dev.berth.testkit.contract.SchedulerFixture;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import org.junit.jupiter.api.Test;

class JavaTaskRetryTest extends Contract {
  @Override
  protected SchedulerFixture newFixture() {
    return new LocalFixture();
  }

  @Test
  void aTaskGoesOnFromItsCheckpointAndItsValueIsFoundByTheNewId() throws Exception {
    Call<String> call = Jvm.on(cluster()).submit(SMALL, JavaTaskRetryTest::failOnce);
    assertEnds(FAILED, call.job());

    Cluster other = connect(fixture().profile());
    Job again = other.job(call.id()).retry();

    assertEquals(
        "saved", Jvm.on(other).call(again.id(), String.class).get(PATIENCE.toSeconds(), SECONDS));
  }

  private static String failOnce() throws IOException {
    Path state = TaskContext.checkpointDirectory().resolve("state");
    if (!Files.exists(state)) {
      Files.writeString(state, "saved");
      throw new IOException("diverged");
    }
    return Files.readString(state);
  }
}
