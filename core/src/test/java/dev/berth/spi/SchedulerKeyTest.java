package dev.berth.spi;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;

import dev.berth.Profile;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class SchedulerKeyTest {
  private final SchedulerKey<Integer> slots =
      SchedulerKey.number("schedulers.pbs.slots").check(n -> n % 2 == 0, "even").orElse("4");

  @Test
  void readsTypedValuesFromAProfileFile(@TempDir Path folder) throws IOException {
    String json =
        """
        {"profiles": {
          "base": {"schedulers": {"pbs": {"slots": 8, "wait": "90m", "rerun": true}}},
          "lab": {"extends": "base", "schedulers.pbs.queue": "long"},
          "bare": {"extends": "lab", "schedulers": {"pbs": null}}
        }}
        """;
    Path file = Files.writeString(folder.resolve("profiles.json"), json);
    Profile lab = Profile.load(file, "lab");

    assertThat(slots.read(lab)).contains(8);
    assertThat(SchedulerKey.text("schedulers.pbs.queue").read(lab)).contains("long");
    assertThat(SchedulerKey.flag("schedulers.pbs.rerun").read(lab)).contains(true);
    assertThat(SchedulerKey.duration("schedulers.pbs.wait").read(lab))
        .contains(Duration.ofMinutes(90));
    assertThat(Profile.load(file, "bare").settingsUnder("schedulers")).isEmpty();
  }

  @Test
  void givesTheDefaultOrNothingForAKeyThatIsNotSet() {
    assertThat(slots.read(Profile.local())).contains(4);
    assertThat(SchedulerKey.text("schedulers.pbs.queue").read(Profile.local())).isEmpty();
  }

  @Test
  void checksTheTypeAndThenTheSchedulersOwnRule() {
    assertThatIllegalArgumentException()
        .isThrownBy(() -> slots.read(Profile.local().with(slots.name(), "many")))
        .withMessageContainingAll("schedulers.pbs.slots", "a whole number");
    assertThatIllegalArgumentException()
        .isThrownBy(() -> slots.read(Profile.local().with(slots.name(), "3")))
        .withMessageEndingWith("It must be even, not \"3\".");
  }

  @Test
  void cannotRedefineOneOfBerthsKeys() {
    assertThatIllegalArgumentException().isThrownBy(() -> SchedulerKey.text("limits.jobs"));
  }

  @Test
  void aProfileStillRefusesMisspeltKeysAndPasswordsAtOnce() {
    assertThatIllegalArgumentException()
        .isThrownBy(() -> Profile.local().with("schedulers", "slurm"))
        .withMessageEndingWith("Did you mean \"scheduler\"?");
    assertThatIllegalArgumentException()
        .isThrownBy(() -> Profile.local().with("slrum.gpuStyle", "gpus"))
        .withMessageEndingWith("Did you mean \"slurm.gpuStyle\"?");
    assertThatIllegalArgumentException()
        .isThrownBy(() -> Profile.local().with("schedulers.pbs.password", "x"))
        .withMessageContaining("never stores passwords");
  }
}
