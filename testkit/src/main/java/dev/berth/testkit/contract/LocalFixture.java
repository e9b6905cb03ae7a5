package dev.berth.testkit.contract;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.berth.Profile;
import dev.berth.spi.Sh;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;

/** Plain processes on this machine, with no container, and a stand-in that lists two GPUs. */
public final class LocalFixture implements SchedulerFixture {
  private final Path folder;

  /** Makes a temporary folder, which {@link #close()} removes. */
  public LocalFixture() {
    try {
      folder = Files.createTempDirectory("berth-contract").toRealPath();
      Path smi = Files.createDirectory(folder.resolve("bin")).resolve("nvidia-smi");
      Files.writeString(
          smi,
          """
          #!/bin/sh
          echo 'GPU 0: NVIDIA A100 (UUID: GPU-0)'
          echo 'GPU 1: NVIDIA A100 (UUID: GPU-1)'
          """);
      smi.toFile().setExecutable(true);
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  @Override
  public Profile profile() {
    return Profile.local()
        .workDir(workDir())
        .with("path", folder + "/bin")
        .with("loginEnv.CUDA_VISIBLE_DEVICES", "0,1")
        .with("direct.cpus", DirectQueue.CPUS);
  }

  private String workDir() {
    return folder + "/.berth";
  }

  @Override
  public String folder() {
    return folder.toString();
  }

  @Override
  public String exec(String bashLine) {
    try {
      Process bash =
          new ProcessBuilder("bash", "-c", bashLine)
              .directory(folder.toFile())
              .redirectError(ProcessBuilder.Redirect.INHERIT)
              .start();
      bash.getOutputStream().close();
      String output = new String(bash.getInputStream().readAllBytes(), UTF_8);
      if (bash.onExit().join().exitValue() != 0) {
        throw new IllegalStateException("This failed: " + bashLine + "\n" + output);
      }
      return output;
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  @Override
  public List<String> queuedNames() {
    return exec(DirectQueue.listing(workDir())).lines().toList();
  }

  @Override
  public boolean hasGpus() {
    return true;
  }

  @Override
  public void close() {
    exec(Sh.join("rm", "-rf", folder()));
  }
}
