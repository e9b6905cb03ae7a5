package dev.berth.integration.login;

import static dev.berth.Berth.cpu;
import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.util.stream.Collectors.joining;
import static org.junit.jupiter.api.Assertions.assertArrayEquals;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertNotNull;
import static org.junit.jupiter.api.Assertions.assertTrue;

import dev.berth.Allocation;
import dev.berth.Cluster;
import dev.berth.Command;
import dev.berth.Job;
import dev.berth.Profile;
import dev.berth.Prompter;
import dev.berth.Resources;
import dev.berth.internal.transport.ssh.SshTransports;
import dev.berth.testkit.Login;
import java.io.File;
import java.io.IOException;
import java.net.HttpURLConnection;
import java.net.Proxy;
import java.net.URI;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Map;
import java.util.Random;
import java.util.stream.Stream;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Programs in a Windows JVM under Wine, which {@code scripts/test --windows} installs. */
@Tag("windows")
class WindowsTest extends LoginTestBase {
  private static final String TEXT = "naïve 模型";

  /** Logs in, syncs, runs a job, downloads its result and opens a notebook. */
  static final class DaysWork {
    public static void main(String[] arguments) throws IOException {
      assertTrue(System.getProperty("os.name").startsWith("Windows"));
      Path project = Files.createDirectories(Path.of("My Project", "data")).getParent();
      Files.writeString(project.resolve(".gitignore"), "*.log\r\n");
      Files.writeString(project.resolve("old.log"), "");
      Files.writeString(project.resolve("data\\" + TEXT), TEXT);
      Files.writeString(
          project.resolve("train.sh"), "#!/bin/bash\r\ncp -r data ~/results\r\ncat data/na*\r\n");
      // Over a mebibyte, so that it travels in a stream.
      byte[] weights = new byte[3 << 19];
      new Random(1).nextBytes(weights);
      Files.write(project.resolve("data\\weights"), weights);
      Resources small = cpu(1).memory("1G").time("10m");

      try (Cluster cluster = Cluster.connect(Profile.ssh(Login.ALIAS).scheduler("slurm"))) {
        String code = cluster.files().sync(project).remotePath();
        assertFalse(cluster.files().exists(code + "/old.log"));
        Job job = cluster.submit(small, Command.of("./train.sh").directory(code));
        assertEquals(TEXT, job.await().orThrow().stdout());

        cluster.files().download("~/results", Path.of("results"));
        assertEquals(TEXT, Files.readString(Path.of("results", TEXT)));
        assertArrayEquals(weights, Files.readAllBytes(Path.of("results", "weights")));

        try (Allocation node = cluster.allocate(small)) {
          URI url = node.jupyter().url();
          HttpURLConnection start =
              (HttpURLConnection)
                  url.resolve("api/kernels?" + url.getQuery())
                      .toURL()
                      .openConnection(Proxy.NO_PROXY);
          start.setRequestMethod("POST");
          assertEquals(HttpURLConnection.HTTP_CREATED, start.getResponseCode());
        }
      }
    }
  }

  /** Logs in as {@code ~/.ssh/config} says, and trusts a key that it is asked about. */
  static final class LogIn {
    public static void main(String[] arguments) {
      Prompter trusting =
          prompt -> {
            System.out.print(prompt.kind());
            return "yes";
          };
      SshTransports.create(Profile.ssh(Login.ALIAS), Login.ALIAS, trusting).connect(true).close();
    }
  }

  @Test
  void logsInSyncsRunsAJobDownloadsAndOpensANotebook() throws Exception {
    configure(cluster.newUser(), "IdentityFile ~\\.ssh\\key");
    assertEquals("", run(DaysWork.class, Map.of()));
  }

  @Test
  void findsFilesByTheNamesThatGitBashAndCygwinHaveForDrives() throws Exception {
    configure(
        cluster.login(),
        "IdentityFile \"/cygdrive/z" + home() + "/.ssh/key\"",
        "UserKnownHostsFile \"/z" + home() + "/.ssh/known_hosts\"");
    assertEquals("", run(LogIn.class, Map.of()));
  }

  @Test
  void findsFilesUnderTheRootOfGitsSsh() throws Exception {
    Login login = cluster.login();
    configure(login, "IdentityFile ~/.ssh/key", "UserKnownHostsFile /etc/hosts-of-git");
    // These empty files mark the folder. A byte order mark keeps Berth from running that ssh.
    laptop.sh(
        "mkdir -p Git/usr/bin Git/etc; touch Git/usr/bin/{ssh.exe,msys-2.0.dll}; cp %s Git/etc/hosts-of-git"
            .formatted(login.knownHosts()));
    Path config = home().resolve(".ssh/config");
    Files.writeString(config, "\uFEFF" + Files.readString(config));
    Map<String, String> path = Map.of("WINEPATH", onWindows(folder.resolve("Git/usr/bin")));
    assertEquals("", run(LogIn.class, path));
  }

  @ParameterizedTest
  @ValueSource(strings = {"/dev/null", "NUL"})
  void keepsNoHostKeyInTheNullDevice(String device) throws Exception {
    configure(cluster.login(), "IdentityFile ~/.ssh/key", "UserKnownHostsFile " + device);
    // On the drive C:, /dev/null is not the device of the Linux underneath.
    Path drive = Path.of(System.getenv("WINEPREFIX"), "drive_c");
    assertEquals("HOST_KEY", run(LogIn.class, Map.of(), drive));
    assertFalse(Files.exists(drive.resolve("dev")));
  }

  private Path home() {
    return folder.resolve("Jo Smith");
  }

  /** Fills the home's .ssh, with Windows' line ends. */
  private void configure(Login login, String... lines) throws IOException {
    Path ssh = Files.createDirectories(home().resolve(".ssh"));
    Files.copy(login.identityFile(), ssh.resolve("key"));
    Files.copy(login.knownHosts(), ssh.resolve("known_hosts"));
    Files.writeString(
        ssh.resolve("config"),
        "Host cluster\r\nHostName 127.0.0.1\r\nPort %s\r\nUser %s\r\n%s\r\n"
            .formatted(login.port(), login.user(), String.join("\r\n", lines)));
  }

  private static String onWindows(Path path) {
    return "Z:" + path.toAbsolutePath().toString().replace('/', '\\');
  }

  private String run(Class<?> program, Map<String, String> variables) throws Exception {
    return run(program, variables, folder);
  }

  /** Returns what the program prints. */
  private String run(Class<?> program, Map<String, String> variables, Path directory)
      throws Exception {
    String java = System.getProperty("berth.windowsJava");
    assertNotNull(java, "Run these tests with scripts/test --windows.");
    String classPath =
        Stream.of(System.getProperty("java.class.path").split(File.pathSeparator))
            .map(entry -> onWindows(Path.of(entry)))
            .collect(joining(";"));
    Path printed = folder.resolve("printed");
    ProcessBuilder wine =
        new ProcessBuilder(
                "wine",
                java,
                "-XX:TieredStopAtLevel=1",
                "-Duser.home=" + onWindows(home()),
                "-Dorg.slf4j.simpleLogger.defaultLogLevel=warn",
                "-cp",
                classPath,
                program.getName())
            .directory(directory.toFile())
            .redirectErrorStream(true)
            .redirectOutput(printed.toFile());
    // Wine spells file names in the locale's encoding.
    wine.environment().put("LC_ALL", "C.UTF-8");
    wine.environment().remove("SSH_AUTH_SOCK");
    wine.environment().putAll(variables);
    Process process = wine.start();
    try {
      int status = process.waitFor();
      String output = Files.readString(printed, ISO_8859_1);
      assertEquals(0, status, output);
      return output;
    } finally {
      process.destroy();
    }
  }
}
