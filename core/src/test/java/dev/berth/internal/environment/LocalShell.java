package dev.berth.internal.environment;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.berth.ClusterException;
import dev.berth.Command;
import dev.berth.Profile;
import dev.berth.internal.transport.Host;
import dev.berth.internal.transport.LocalTransport;
import dev.berth.spi.Reply;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;

/** Runs commands' scripts on this machine, as the engine does: from a file, in their own group. */
public final class LocalShell implements AutoCloseable {
  public final Host host;
  private final Path folder;

  public LocalShell(Path folder, Profile profile) {
    this.folder = folder;
    Profile here = profile.workDir(folder.resolve("it's work").toString());
    this.host = Host.connect("this machine", here, new LocalTransport(), List.of());
  }

  public Path write(Command command) throws IOException {
    Path run = Files.createTempDirectory(folder, "run");
    return Files.writeString(run.resolve("command.sh"), CommandScript.render(host, command));
  }

  /** Starts a script. The process's only child leads the group. */
  public Process start(Path script, Map<String, String> variables) throws IOException {
    ProcessBuilder builder =
        new ProcessBuilder("bash", "-c", "set -m; bash command.sh & set +m; wait $!")
            .directory(script.getParent().toFile())
            .redirectOutput(script.resolveSibling("out").toFile())
            .redirectError(script.resolveSibling("err").toFile());
    builder.environment().keySet().retainAll(List.of("PATH"));
    builder.environment().put("HOME", folder.toString());
    builder.environment().putAll(variables);
    return builder.start();
  }

  public Reply finish(Path script, Process process) throws IOException, InterruptedException {
    return new Reply(
        process.waitFor(),
        Files.readAllBytes(script.resolveSibling("out")),
        new String(Files.readAllBytes(script.resolveSibling("err")), UTF_8));
  }

  public Reply run(Path script, Map<String, String> variables)
      throws IOException, InterruptedException {
    return finish(script, start(script, variables));
  }

  public Reply run(Command command) throws IOException, InterruptedException {
    return run(write(command), Map.of());
  }

  @Override
  public void close() {
    host.link().close(new ClusterException("The test is over."));
  }
}
