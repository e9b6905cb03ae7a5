package dev.berth.integration.access;

import static dev.berth.Berth.gpu;
import static dev.berth.integration.access.OpenSsh.PATIENCE;
import static dev.berth.integration.access.OpenSsh.exec;
import static org.awaitility.Awaitility.await;
import static org.junit.jupiter.api.Assertions.assertArrayEquals;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertTrue;

import dev.berth.Allocation;
import dev.berth.Cluster;
import dev.berth.ConnectOptions;
import dev.berth.Profile;
import dev.berth.Progress;
import dev.berth.SshAccess;
import dev.berth.testkit.ClusterTest;
import dev.berth.testkit.FaultyLink;
import dev.berth.testkit.Login;
import dev.berth.testkit.TestCluster;
import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.Proxy;
import java.net.ServerSocket;
import java.net.Socket;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Random;
import java.util.concurrent.CopyOnWriteArrayList;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.MethodOrderer;
import org.junit.jupiter.api.Order;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.TestInstance;
import org.junit.jupiter.api.TestMethodOrder;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.api.parallel.Execution;
import org.junit.jupiter.api.parallel.ExecutionMode;

/** OpenSSH's programs on one allocation, for a user whose start-up files print. */
@ClusterTest
@TestInstance(TestInstance.Lifecycle.PER_CLASS)
@TestMethodOrder(MethodOrderer.OrderAnnotation.class)
@Execution(ExecutionMode.SAME_THREAD)
@SuppressWarnings("NullAway.Init")
abstract class AccessTestBase {
  private static final String JOB = "echo \"$(hostname) $BERTH_JOB_ID [$CUDA_VISIBLE_DEVICES]\"";
  private static final int LAST = Integer.MAX_VALUE;

  private final List<String> notices = new CopyOnWriteArrayList<>();
  private TestCluster lab;
  private Login user;
  private FaultyLink link;
  private Cluster cluster;
  private Allocation node;
  private SshAccess access;

  abstract String scheduler();

  /** Returns a profile with a name that no other test has, since host names are made from it. */
  static Profile named(Login login, Profile like) {
    return Profile.ssh(login.user() + "-" + like.scheduler().orElseThrow())
        .with("hosts", Login.ALIAS)
        .sshConfig(login.sshConfig())
        .scheduler(like.scheduler().orElseThrow());
  }

  @BeforeAll
  void open(TestCluster containers) {
    lab = containers;
    user = lab.sshd("DisableForwarding yes").as(lab.newUser().user());
    link = user.link();
    Login login = link.login();
    Profile profile = named(login, scheduler().equals("slurm") ? login.slurm() : login.condor());
    ConnectOptions options =
        ConnectOptions.defaults()
            .progress(
                event -> {
                  if (event.kind() == Progress.Kind.NOTICE) {
                    notices.add(event.message());
                  }
                });
    cluster = Cluster.connect(profile, options);
    node = cluster.allocate(gpu(1).time("10m"));
    node.run("sed -i '1i echo Welcome; export CUDA_VISIBLE_DEVICES=7' .bashrc").orThrow();
    access = node.ssh();
  }

  @AfterAll
  void close() {
    if (cluster != null) {
      cluster.close();
    }
    if (link != null) {
      link.close();
    }
  }

  @Test
  void saysOnceWhatToPaste() {
    String include = "Include \"" + access.configFile() + "\"";
    String code = "code --remote ssh-remote+" + access.host() + " /home/" + user.user();
    assertEquals("berth-" + user.user() + "-" + scheduler(), access.host());
    assertEquals(1, notices.stream().filter(text -> text.contains(include)).count());
    assertTrue(notices.stream().anyMatch(text -> text.endsWith(code)), notices::toString);
    assertTrue(access.toString().contains(include) && access.toString().endsWith(code));
  }

  @Test
  void commandsHaveTheJobsVariablesAndLimits() throws Exception {
    String line = JOB + "; pwd; ulimit -a; umask; echo $OMP_NUM_THREADS $HOME";
    assertEquals(node.run(line).stdout(), exec(access, line));
    // This is how VS Code starts its server.
    assertEquals(
        node.run(JOB).stdout(),
        OpenSsh.start("ssh", access, "-T", access.host()).type(JOB + "\n").output());

    OpenSsh failing = OpenSsh.start("ssh", access, access.host(), "echo out; echo err >&2; exit 3");
    assertEquals(3, failing.awaitExit());
    assertEquals(List.of("out\n", "err\n"), List.of(failing.text(), failing.errors()));
  }

  @Test
  void aTerminalKeepsTheJobsGpuAndTakesCtrlC() throws Exception {
    try (OpenSsh terminal = OpenSsh.terminal(access)) {
      terminal.expect("Welcome");
      String seen = terminal.type(JOB + "\n").expect("gpu0\\d \\S+ \\[.*]");
      assertEquals(node.run(JOB).stdout().strip(), seen);
      terminal.type("python3 -c 'breakpoint()'\n").expect("\\(Pdb\\)");
      terminal.type("p 6 * 7\n").expect("\\b42\\s+\\(Pdb\\)");
      terminal.type("c\n");
      terminal.expect("(?s)\\b42\\s+\\(Pdb\\).*\\$ ");
      terminal.type("sh -c 'echo sleep$((1+1)); exec sleep 600'\n").expect("sleep2");
      terminal.type("\u0003").expect("(?s)sleep2.*\\$ ");
      assertEquals(130, terminal.type("exit\n").awaitExit());
    }
  }

  @Test
  void copiesFilesBothWays(@TempDir Path here) throws Exception {
    byte[] bytes = new byte[1 << 20];
    new Random(1).nextBytes(bytes);
    String file = Files.write(here.resolve("file"), bytes).toString();
    String host = access.host();
    String ssh = "ssh -F '" + access.configFile() + "'";

    OpenSsh.start("scp", access, file, host + ":one").output();
    OpenSsh.start("scp", access, "-O", host + ":one", here + "/two").output();
    new OpenSsh(List.of("rsync", "-e", ssh, here + "/two", host + ":three")).output();
    OpenSsh.start("sftp", access, "-b", "-", host).type("get three " + here + "/four\n").output();

    assertArrayEquals(bytes, Files.readAllBytes(here.resolve("four")));
  }

  @Test
  void forwardsToTheNodeButOpensNoPortThere() throws Exception {
    String listening = "ss -Hltnp | grep sshd || true";
    String greeter =
        """
        python3 -uc 'import socket
        server = socket.create_server(("127.0.0.1", 0))
        print(server.getsockname()[1])
        for _ in range(2): server.accept()[0].sendall(b"!")'""";
    try (OpenSsh server = OpenSsh.start("ssh", access, access.host(), greeter)) {
      int port = Integer.parseInt(server.expect("(\\d+)\n"));
      InetSocketAddress fixed = freePort();
      InetSocketAddress socks = freePort();
      String[] options = {
        "-L" + fixed.getPort() + ":127.0.0.1:" + port, "-D" + socks.getPort(), access.host()
      };
      try (OpenSsh forwarding = OpenSsh.start("ssh", access, options);
          Socket direct = new Socket(Proxy.NO_PROXY);
          Socket proxied = new Socket(new Proxy(Proxy.Type.SOCKS, socks))) {
        forwarding.type("echo ready\n").expect("ready");
        direct.connect(fixed);
        proxied.connect(new InetSocketAddress(InetAddress.getLoopbackAddress(), port));
        assertEquals('!', direct.getInputStream().read());
        assertEquals('!', proxied.getInputStream().read());
        assertEquals("", node.run(listening).stdout());
      }
    }
    OpenSsh back =
        OpenSsh.start(
            "ssh", access, "-oExitOnForwardFailure=yes", "-NR0:127.0.0.1:1", access.host());
    assertEquals(255, back.awaitExit());
    assertTrue(back.errors().contains("forwarding failed"), back::toString);
  }

  private static InetSocketAddress freePort() throws IOException {
    try (ServerSocket probe = new ServerSocket(0, 1, InetAddress.getLoopbackAddress())) {
      return (InetSocketAddress) probe.getLocalSocketAddress();
    }
  }

  @Test
  void connectionsCostNoLoginAndNoStep() throws Exception {
    String bridges = "pgrep -u $USER -x 'srun|ssh'";
    String before = user.exec(bridges);
    List<OpenSsh> sessions = new ArrayList<>();
    for (int i = 0; i < 4; i++) {
      sessions.add(OpenSsh.start("ssh", access, access.host(), "cat").type("in\n"));
    }
    sessions.forEach(session -> session.expect("in"));
    assertEquals(before, user.exec(bridges));
    assertEquals(1, link.connections());
    for (OpenSsh session : sessions) {
      assertEquals("in\n", session.output());
    }
  }

  @Test
  void refusesAnotherKeyAndAnotherHost(@TempDir Path here) throws Exception {
    String config = Files.readString(access.configFile());
    // The user's own key opens the login node, and must not open this.
    String ownKey = "IdentityFile \"" + user.identityFile() + "\"";
    Path wrongKey =
        Files.writeString(here.resolve("a"), config.replaceAll("IdentityFile.*", ownKey));
    OpenSsh denied = new OpenSsh(List.of("ssh", "-F", "" + wrongKey, access.host(), "true"));
    assertEquals(255, denied.awaitExit());
    assertTrue(denied.errors().contains("Permission denied (publickey)."), denied::toString);

    // After a JVM is killed, another server may come to have its port.
    OpenSsh fooled = OpenSsh.start("ssh", access, "-p" + user.port(), access.host(), "true");
    assertEquals(255, fooled.awaitExit());
    assertTrue(fooled.errors().contains("Host key verification failed"), fooled::toString);
  }

  @Test
  @Order(LAST - 1)
  void comesBackAfterACutWithItsDaemonsAlive() throws Exception {
    String daemon = exec(access, "setsid sleep 600 >/dev/null 2>&1 & echo $!").strip();
    OpenSsh old = OpenSsh.start("ssh", access, access.host(), "cat");
    old.type("in\n").expect("in");
    link.cut();
    assertEquals(255, old.awaitExit());
    assertEquals("alive\n", exec(access, "kill -0 " + daemon + " && echo alive"));
  }

  @Test
  @Order(LAST)
  void endsWithTheAllocation() throws Exception {
    String host = node.host();
    exec(access, "(trap '' HUP TERM; exec setsid sleep 601) >/dev/null 2>&1 &");
    OpenSsh terminal = OpenSsh.terminal(access);
    terminal.expect("Welcome");
    node.close();

    assertEquals(255, terminal.awaitExit());
    assertFalse(Files.readString(access.configFile()).contains("HostKeyAlias " + access.host()));
    String left = "ps -o stat=,args= -u %s | grep -v ^Z || true".formatted(user.user());
    await().atMost(PATIENCE).untilAsserted(() -> assertEquals("", lab.exec(host, left)));
  }
}
