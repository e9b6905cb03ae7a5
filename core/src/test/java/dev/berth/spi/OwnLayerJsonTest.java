package dev.berth.spi;

import static org.assertj.core.api.Assertions.assertThat;

import dev.berth.Command;
import dev.berth.env.Venv;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.junit.jupiter.api.Test;

class OwnLayerJsonTest {
  private record Spack(String mirror) implements Layer {
    @Override
    public Recipe recipe(Site site, List<Layer> outer) {
      return Recipe.of("spack", Script.line("exit 1"));
    }

    @Override
    public Optional<LayerFormat> jsonFormat() {
      return Optional.of(new Format());
    }
  }

  public static final class Format implements LayerFormat {
    @Override
    public String kind() {
      return "spack";
    }

    @Override
    public Map<String, Object> write(Layer layer) {
      return Map.of("mirror", ((Spack) layer).mirror());
    }

    @Override
    public Layer read(Fields fields) {
      return new Spack(fields.requiredText("mirror"));
    }
  }

  @Test
  void aServiceReadsItsLayerWhateverTheThreadsLoaderSees() {
    Command command = Command.shell("true").in(new Spack("https://example.org").then(Venv.of()));
    Thread thread = Thread.currentThread();
    ClassLoader usual = thread.getContextClassLoader();
    thread.setContextClassLoader(ClassLoader.getPlatformClassLoader());
    try {
      assertThat(Command.fromJson(command.toJson())).isEqualTo(command);
    } finally {
      thread.setContextClassLoader(usual);
    }
  }

  @Test
  void itsUrlsLoseTheirSecretsToo() {
    assertThat(Command.shell("true").in(new Spack("https://me:hush@example.org")).toJson())
        .contains("https://(secret)@example.org");
  }
}
