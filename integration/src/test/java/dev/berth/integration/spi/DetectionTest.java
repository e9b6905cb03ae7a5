package dev.berth.integration.spi;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.berth.Check;
import dev.berth.Cluster;
import dev.berth.ConnectOptions;
import dev.berth.Profile;
import dev.berth.spi.Scheduler;
import dev.berth.spi.Shell;
import java.util.List;
import java.util.Optional;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;

class DetectionTest {
  private final ToyFixture fixture = new ToyFixture();
  private final Profile unnamed = fixture.profile().without("scheduler");

  /** A second scheduler whose command is qsub. */
  private static class Rival extends ToyScheduler {
    @Override
    public String name() {
      return "rival";
    }
  }

  /** Takes its command for proof, as a scheduler without a detect method does. */
  private static final class Trusting extends Rival {
    private final String command;

    Trusting(String command) {
      this.command = command;
    }

    @Override
    public Optional<String> telltaleCommand() {
      return Optional.of(command);
    }

    @Override
    public boolean detect(Shell shell) {
      return true;
    }
  }

  @AfterEach
  void close() {
    fixture.close();
  }

  @Test
  void tellsApartTwoSchedulersWithTheSameCommand() {
    assertThat(chosen(unnamed, new Rival())).containsExactly("toy");

    fixture.install("qsub", "#!/bin/sh\necho rival 2.0\n");
    assertThat(chosen(unnamed, new Rival())).containsExactly("rival");
  }

  @Test
  void asksForANameWhenBothRecogniseTheCommand() {
    assertThatThrownBy(() -> chosen(unnamed, new Trusting("qsub")))
        .hasMessageContaining("more than one scheduler: rival and toy");
  }

  @Test
  void saysSoWhenNeitherRecognisesTheCommand() {
    fixture.install("qsub", "#!/bin/sh\necho third 3.0\n");

    assertThatThrownBy(() -> chosen(unnamed, new Rival()))
        .hasMessageContainingAll("has qsub, but none of", "rival", "toy");
    assertThat(chosen(unnamed.scheduler("rival"), new Rival())).containsExactly("rival");
  }

  @Test
  void prefersAnAddedSchedulerToAModuleWithTheSameCommand() {
    fixture.install("qsub", "#!/bin/sh\necho third 3.0\n");
    fixture.install("sbatch", "#!/bin/sh\n");

    assertThat(chosen(unnamed, new Trusting("sbatch"))).containsExactly("rival");
  }

  /** The doctor has a row with the name of the scheduler in use. */
  private List<String> chosen(Profile profile, Scheduler other) {
    ConnectOptions both = fixture.options().addScheduler(other);
    try (Cluster cluster = Cluster.connect(profile, both)) {
      return cluster.doctor().checks().stream()
          .map(Check::name)
          .filter(List.of("toy", "rival")::contains)
          .toList();
    }
  }
}
