package dev.berth.integration.access;

import static dev.berth.Berth.cpu;
import static dev.berth.Berth.gpu;
import static dev.berth.integration.access.AccessTestBase.named;
import static dev.berth.integration.access.OpenSsh.PATIENCE;
import static dev.berth.integration.access.OpenSsh.exec;
import static org.awaitility.Awaitility.await;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import dev.berth.Allocation;
import dev.berth.Cluster;
import dev.berth.ClusterException;
import dev.berth.Profile;
import dev.berth.SshAccess;
import dev.berth.apptainer.Apptainer;
import dev.berth.env.Venv;
import dev.berth.integration.env.Software;
import dev.berth.spi.Sh;
import dev.berth.testkit.ClusterTest;
import dev.berth.testkit.Login;
import dev.berth.testkit.TestCluster;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Shells, environments and host names, on the scheduler that costs least. */
@ClusterTest
class SessionsTest {
  private static final String SHOW =
      "sh -c 'echo \"<$CUDA_VISIBLE_DEVICES $MINE $(which python)>\"'";
  private static final String START_UP_FILES =
      """
      mkdir -p 'my venv/bin' .config/fish
      touch 'my venv/bin/activate' && ln -s /usr/bin/python3 'my venv/bin/python'
      echo 'echo Welcome; export PATH=/usr/bin CUDA_VISIBLE_DEVICES=7 MINE=kept' | tee .bashrc >.zshenv
      echo 'export PATH=/usr/bin' >.zshrc
      echo 'echo Welcome; setenv PATH /usr/bin; setenv CUDA_VISIBLE_DEVICES 7; setenv MINE kept' >.cshrc
      echo 'echo Welcome; set -x PATH /usr/bin; set -x CUDA_VISIBLE_DEVICES 7; set -x MINE kept' >.config/fish/config.fish
      mkdir -p .cache/fish/generated_completions .local/share/fish/generated_completions
      """;

  private static Profile direct(Login user) {
    return named(user, user.direct()).with("direct.gpus", "1").with("direct.cpus", "4");
  }

  @Test
  void noShellsStartUpFilesUndoTheEnvironmentOrSpoilATransfer(TestCluster lab, @TempDir Path here)
      throws Exception {
    Login user = lab.newUser();
    String expected = "0 kept /home/" + user.user() + "/my venv/bin/python";
    String file = Files.writeString(here.resolve("file"), "text").toString();
    try (Cluster cluster = Cluster.connect(direct(user).workDir("~/work dir"));
        Allocation node = cluster.allocate(gpu(1))) {
      node.run(START_UP_FILES).orThrow();
      SshAccess access = node.ssh(Venv.existing("~/my venv"));
      String ssh = "ssh -F '" + access.configFile() + "'";

      OpenSsh byPath = OpenSsh.start("ssh", access, "-tt", access.host(), "/bin/bash -l");
      assertEquals(expected, byPath.type(SHOW + "\n").expect("<(\\d.*)>"));
      byPath.close();

      // VS Code's server reads the user's variables with these options.
      for (var shell :
          Map.of("bash", "-i -l -c", "zsh", "-i -l -c", "fish", "-i -l -c", "tcsh", "-ic")
              .entrySet()) {
        String name = shell.getKey();
        lab.exec("login", "usermod -s /usr/bin/" + name + " " + user.user());
        try (OpenSsh terminal = OpenSsh.terminal(access)) {
          terminal.expect("Welcome");
          assertEquals(expected, terminal.type(SHOW + "\n").expect("<(\\d.*)>"), name);
        }
        String asked = exec(access, "\"$SHELL\" " + shell.getValue() + " " + Sh.quote(SHOW));
        assertTrue(asked.contains("<" + expected + ">"), name + ": " + asked);
        new OpenSsh(List.of("rsync", "-e", ssh, file, access.host() + ":" + name)).output();
        OpenSsh.start("scp", access, access.host() + ":" + name, here.toString()).output();
        assertEquals("text", Files.readString(here.resolve(name)));
      }
    }
  }

  @Test
  void sessionsEnterAContainerThatHasNoSshd(TestCluster lab, @TempDir Path here) throws Exception {
    Software.make(lab);
    Login user = lab.newUser();
    String file = Files.writeString(here.resolve("file"), "text").toString();
    try (Cluster cluster = Cluster.connect(named(user, user.slurm()));
        Allocation node = cluster.allocate(cpu(1).time("10m"));
        SshAccess access = node.ssh(Apptainer.image(Software.SIF).contained())) {
      String line = "echo \"<$(cat /etc/inside) $BERTH_JOB_ID>\"";
      assertEquals("<tiny " + node.id() + ">\n", exec(access, line));
      try (OpenSsh terminal = OpenSsh.terminal(access)) {
        assertEquals(node.id(), terminal.type(line + "\n").expect("<tiny (.*)>"));
        terminal.type("sh -c 'echo sleep$((1+1)); exec sleep 600'\n").expect("sleep2");
        terminal.type("\u0003").expect("(?s)sleep2.*[$>] ");
        assertEquals(130, terminal.type("exit\n").awaitExit(), terminal::toString);
      }
      String ssh = "ssh -F '" + access.configFile() + "'";
      new OpenSsh(List.of("rsync", "-e", ssh, file, access.host() + ":sent")).output();
      OpenSsh.start("scp", access, access.host() + ":sent", here.toString()).output();
      assertEquals("text", Files.readString(here.resolve("sent")));
    }
  }

  @Test
  void anAllocationKeepsItsNameAndTheNextInheritsIt(TestCluster lab) throws Exception {
    Login user = lab.newUser();
    String name = "berth-" + user.user() + "-direct";
    try (Cluster cluster = Cluster.connect(direct(user));
        Cluster later = Cluster.connect(direct(user));
        Allocation first = cluster.allocate(cpu(1));
        Allocation second = cluster.allocate(cpu(1))) {
      SshAccess closed = first.ssh();
      closed.close();
      assertEquals(name, closed.host());
      String keys = "ls ${TMPDIR:-/tmp}/berth-node.*/ssh-*/authorized 2>/dev/null || true";
      await().atMost(PATIENCE).untilAsserted(() -> assertEquals("", user.exec(keys)));

      SshAccess other = second.ssh();
      assertEquals(name + "-2", other.host());
      SshAccess attached = later.allocation(second.id()).ssh();
      assertEquals(other.host(), attached.host());
      attached.close();
      assertEquals(second.id(), exec(other, "printf $BERTH_JOB_ID"));

      first.release();
      try (Allocation next = later.allocate(cpu(1))) {
        SshAccess inherited = next.ssh();
        assertEquals(name, inherited.host());
        assertEquals(next.id(), exec(inherited, "printf $BERTH_JOB_ID"));
      }
    }
  }

  @Test
  void relaysConnectionsWhereTheSharedSshdFails(TestCluster lab) throws Exception {
    Login user = lab.newUser();
    String picky = "#!/bin/bash\n[[ $* != */tunnel-* ]] && exec /usr/sbin/sshd \"$@\"";
    user.exec("mkdir bin; echo " + Sh.quote(picky) + " >bin/sshd; chmod +x bin/sshd");
    try (Cluster cluster = Cluster.connect(direct(user).with("path", "~/bin"));
        Allocation node = cluster.allocate(cpu(1))) {
      assertEquals(node.id(), exec(node.ssh(), "printf $BERTH_JOB_ID"));
    }
  }

  @Test
  void saysWhyItCannotStart(TestCluster lab) {
    Login user = lab.newUser();
    user.exec("mkdir bin");
    try (Cluster cluster = Cluster.connect(direct(user).with("path", "~/bin"));
        Allocation node = cluster.allocate(cpu(1))) {
      String venv =
          assertThrows(ClusterException.class, () -> node.ssh(Venv.existing("~/bin"))).getMessage();
      assertTrue(venv.contains("is not a venv"), venv);

      user.exec("ln -s /bin/false bin/sshd");
      String sshd = assertThrows(ClusterException.class, node::ssh).getMessage();
      assertTrue(sshd.contains("bin/sshd -t failed") && sshd.contains("shellCommand()"), sshd);
    }
  }
}
