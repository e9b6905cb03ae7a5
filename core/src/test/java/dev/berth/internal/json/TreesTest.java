package dev.berth.internal.json;

import static org.assertj.core.api.Assertions.assertThat;

import dev.berth.Berth;
import dev.berth.Command;
import dev.berth.Environment;
import dev.berth.JobSpec;
import dev.berth.env.Conda;
import dev.berth.env.Modules;
import dev.berth.env.Venv;
import org.junit.jupiter.api.Test;

class TreesTest {
  @Test
  void aSpecCanBeStoredApartFromItsEnvironmentAndInput() {
    Environment layers = Modules.load("gcc").then(Conda.named("base")).then(Venv.of("torch"));
    Command bare = Command.shell("train").env("A", "1");
    JobSpec spec = JobSpec.of(Berth.gpu(1).memory("1500M"), bare.in(layers).stdin("x")).resumable();

    var tree =
        JobSpecFormat.write(spec, CommandFormat.writeWithoutEnvironmentAndStdin(spec.command()));

    assertThat(JobSpecFormat.read(tree)).isEqualTo(spec.command(bare));
    assertThat(EnvironmentFormat.read(EnvironmentFormat.write(layers))).isEqualTo(layers);
    assertThat(JobSpec.fromJson(spec.toJson())).isEqualTo(spec);
  }

  @Test
  void whatIsReadTellsWhichSecretsItHad() {
    Command command =
        Command.shell("train").secretEnv("TOKEN", "x").in(Venv.of("https://a:b@example.org/c.whl"));

    Command read = CommandFormat.read(CommandFormat.write(command));

    assertThat(read.missingSecrets()).containsExactly("TOKEN");
    assertThat(read.environment().orElseThrow().layers())
        .singleElement()
        .isInstanceOf(MaskedLayer.class);
  }
}
