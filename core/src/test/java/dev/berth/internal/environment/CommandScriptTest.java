package dev.berth.internal.environment;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertNotEquals;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import dev.berth.Command;
import dev.berth.Environment;
import dev.berth.Profile;
import dev.berth.env.Conda;
import dev.berth.env.Venv;
import dev.berth.internal.util.Reporter;
import dev.berth.spi.Reply;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFilePermissions;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Random;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class CommandScriptTest {
  @TempDir Path folder;

  @Test
  void argumentsAndVariablesArriveByteForByte() throws Exception {
    Random random = new Random(7);
    List<String> argv = new ArrayList<>(List.of("bash", "-c", "printf '%s\\0' \"$V\" \"$@\"", "-"));
    String value = oddText(random, 300);
    StringBuilder expected = new StringBuilder(value).append('\0');
    for (int i = 0; i < 200; i++) {
      argv.add(oddText(random, random.nextInt(8)));
      expected.append(argv.get(argv.size() - 1)).append('\0');
    }
    try (LocalShell shell = new LocalShell(folder, Profile.local())) {
      Command command = Command.of(argv).env("V", value);
      assertEquals(expected.toString(), shell.run(command).stdout());
      assertEquals(expected.toString(), shell.run(command.in(stagedVenv(shell))).stdout());
    }
  }

  @Test
  void runsProgramsWhoseNamesLookLikeOptionsOrAssignments() throws Exception {
    try (LocalShell shell = new LocalShell(folder, Profile.local())) {
      Environment venv = stagedVenv(shell);
      for (String name : List.of("-l", "a=b", "if")) {
        program(folder.resolve(name), "echo ran");
        Command command = Command.of(name).env("PATH", folder + ":" + System.getenv("PATH"));
        assertEquals("ran\n", shell.run(command).stdout(), name);
        assertEquals("ran\n", shell.run(command.in(venv)).stdout(), name);
        assertEquals("ran\n", shell.run(command.env("UID", "7")).stdout(), name);
      }
    }
  }

  @Test
  void setsVariablesThatBashKeepsForItself() throws Exception {
    try (LocalShell shell = new LocalShell(folder, Profile.local())) {
      Reply reply = shell.run(Command.of("env").env("UID", "x").env("RANDOM", "y"));
      assertTrue(reply.stdout().lines().toList().containsAll(List.of("UID=x", "RANDOM=y")));
    }
  }

  @Test
  void aMissingDirectoryStopsTheCommand() throws Exception {
    try (LocalShell shell = new LocalShell(folder, Profile.local())) {
      Reply reply = shell.run(Command.shell("echo ran").directory(folder + "/not here"));
      assertNotEquals(0, reply.exitCode());
      assertEquals("", reply.stdout());
      assertTrue(reply.stderr().contains("cannot run in " + folder + "/not here."));
    }
  }

  @Test
  void threadsAndCachesYieldToWhatTheUserSet() throws Exception {
    Profile profile =
        Profile.local()
            .with("scratch", folder.toString())
            .with("env.PLAIN", "1")
            .with("env.DATA", "$SCRATCH/data")
            .with("env.SECRET", "the profile's")
            .with("caches.PIP_CACHE_DIR", "$SCRATCH/pip")
            .with("caches.TMPDIR", "$SCRATCH/tmp")
            .with("caches.HF_HOME", "$SCRATCH/hf")
            .with("caches.TORCH_HOME", "$SCRATCH/torch");
    Command command =
        Command.of("env")
            .env("MKL_NUM_THREADS", "9")
            .env("TORCH_HOME", "/own")
            .secretEnv("SECRET", "hidden");
    Map<String, String> inherited =
        Map.of(
            "BERTH_CPUS", "3",
            "OPENBLAS_NUM_THREADS", "5",
            "HF_HOME", "/login",
            "TMPDIR", "/tmp",
            "SECRET", "hidden");
    try (LocalShell shell = new LocalShell(folder, profile)) {
      Path script = shell.write(command);
      List<String> seen = shell.run(script, inherited).stdout().lines().toList();
      for (String expected :
          List.of(
              "OMP_NUM_THREADS=3",
              "MKL_NUM_THREADS=9",
              "OPENBLAS_NUM_THREADS=5",
              "PLAIN=1",
              "DATA=" + folder + "/data",
              "SECRET=hidden",
              "PIP_CACHE_DIR=" + folder + "/pip",
              "TMPDIR=" + folder + "/tmp",
              "HF_HOME=/login",
              "TORCH_HOME=/own")) {
        assertTrue(seen.contains(expected), expected + " in " + seen);
      }
      assertTrue(Files.exists(folder.resolve("pip/.berth-made")));
      assertFalse(Files.exists(folder.resolve("hf")));
      assertFalse(Files.readString(script).contains("hidden"));
      assertFalse(shell.run(command).stdout().contains("OMP_NUM_THREADS"));
    }
  }

  @ParameterizedTest
  @CsvSource({
    "python train.py, 0, 1, 8",
    "python train.py, 2, 1, 4",
    "srun python train.py, 0, 4, 2",
    "torchrun --nproc-per-node=4 train.py, 0, 1, 2",
    "torchrun --nproc_per_node 16 train.py, 0, 1, 1",
    "torchrun --nproc-per-node=gpu train.py, 4, 1, 2",
    "torchrun --nproc-per-node=$N train.py, 0, 1, 1",
    "accelerate launch --num_processes 2 train.py, 0, 1, 4"
  })
  void processesShareTheThreadsOfEightCpus(String line, String gpus, String tasks, String threads)
      throws Exception {
    try (LocalShell shell = new LocalShell(folder, Profile.local())) {
      Path script = shell.write(Command.shell(": " + line + "; echo $OMP_NUM_THREADS"));
      Map<String, String> job = Map.of("BERTH_CPUS", "8", "BERTH_GPUS", gpus, "BERTH_TASKS", tasks);
      assertEquals(threads + "\n", shell.run(script, job).stdout());
    }
  }

  @Test
  void dropsTheLoginsVariablesThatNameWhatThisMachineLacks() throws Exception {
    String line =
        "echo $XDG_RUNTIME_DIR,$TMPDIR,$SSH_AUTH_SOCK,$DBUS_SESSION_BUS_ADDRESS,$PYTHONUNBUFFERED";
    Map<String, String> login =
        Map.of(
            "XDG_RUNTIME_DIR", folder + "/gone",
            "TMPDIR", folder.toString(),
            "SSH_AUTH_SOCK", folder + "/gone",
            "DBUS_SESSION_BUS_ADDRESS", "unix:path=" + folder + "/gone/bus,guid=1",
            "PYTHONUNBUFFERED", "");
    try (LocalShell shell = new LocalShell(folder, Profile.local())) {
      assertEquals(
          "," + folder + ",,,\n", shell.run(shell.write(Command.shell(line)), login).stdout());
    }
  }

  @Test
  void theLoginsBashEnvDoesNotUndoAnEnvironment() throws Exception {
    Path start = Files.writeString(folder.resolve("start"), "PATH=/usr/bin:$PATH");
    try (LocalShell shell = new LocalShell(folder, Profile.local())) {
      Path script = shell.write(Command.shell("echo ${PATH%%:*}").in(stagedVenv(shell)));
      assertEquals(
          folder + "/venv/bin\n", shell.run(script, Map.of("BASH_ENV", start.toString())).stdout());
    }
  }

  @Test
  void theLoginsCondaIsAskedForANameThatAnEarlierOneLacks() throws Exception {
    Path mine = Files.createDirectories(folder.resolve("mine/conda-meta")).getParent();
    program(Files.createDirectory(folder.resolve("module")).resolve("conda"), "exit 1");
    program(folder.resolve("conda"), "echo export CONDA_PREFIX=" + mine);
    Map<String, String> login =
        Map.of("PATH", folder + "/module:/usr/bin:/bin", "CONDA_EXE", folder + "/conda");
    try (LocalShell shell = new LocalShell(folder, Profile.local())) {
      Conda conda = Conda.named("mine");
      new Environments(() -> shell.host, new Reporter(news -> {})).stage(conda);
      Path script = shell.write(Command.of("printenv", "CONDA_PREFIX").in(conda));
      assertEquals(mine + "\n", shell.run(script, login).stdout());
    }
  }

  @Test
  void theAlliancesRecipeComesFromTheProfile() {
    Profile profile =
        Profile.local()
            .with("python.modules", List.of("python"))
            .with("python.create", List.of("virtualenv", "--no-download"))
            .with("python.pipOptions", List.of("--no-index"));
    try (LocalShell shell = new LocalShell(folder, profile)) {
      String files = CommandScript.previewFiles(shell.host, Venv.of("torch")).toString();
      assertTrue(files.contains("berth_names=python\n"));
      assertTrue(files.contains("berth_create='virtualenv --no-download'\n"));
      assertTrue(files.contains("berth_options=--no-index\n"));
      assertFalse(Files.exists(Path.of(shell.host.workDir())));
    }
  }

  @Test
  void anEnvironmentThatIsNoLayerIsRefused() {
    try (LocalShell shell = new LocalShell(folder, Profile.local())) {
      Command command = Command.of("true").in(new Environment() {});
      assertThrows(IllegalArgumentException.class, () -> CommandScript.render(shell.host, command));
    }
  }

  /** Returns a layer that runs under sh. It only has to look like a venv. */
  private Environment stagedVenv(LocalShell shell) throws IOException {
    Path bin = Files.createDirectories(folder.resolve("venv/bin"));
    program(bin.resolve("python"), "");
    Files.writeString(bin.resolve("activate"), "");
    Venv venv = Venv.existing(bin.getParent().toString());
    new Environments(() -> shell.host, new Reporter(news -> {})).stage(venv);
    return venv;
  }

  private static void program(Path file, String line) throws IOException {
    Files.writeString(file, "#!/bin/sh\n" + line + "\n");
    Files.setPosixFilePermissions(file, PosixFilePermissions.fromString("rwx------"));
  }

  private static String oddText(Random random, int length) {
    int[] alphabet = "ab -=~*?'\"\\$`!#&;|(){}\n\r\t\u0001é日😀".codePoints().toArray();
    StringBuilder text = new StringBuilder();
    random.ints(length, 0, alphabet.length).forEach(i -> text.appendCodePoint(alphabet[i]));
    return text.toString();
  }
}
