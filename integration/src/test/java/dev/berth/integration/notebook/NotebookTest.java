package dev.berth.integration.notebook;

import static dev.berth.Berth.cpu;
import static dev.berth.Berth.gpu;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.awaitility.Awaitility.await;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertNotEquals;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import dev.berth.Allocation;
import dev.berth.Cluster;
import dev.berth.ClusterException;
import dev.berth.Command;
import dev.berth.Environment;
import dev.berth.JupyterSpec;
import dev.berth.Notebook;
import dev.berth.Profile;
import dev.berth.apptainer.Apptainer;
import dev.berth.env.Venv;
import dev.berth.integration.StartsEarly;
import dev.berth.testkit.ClusterTest;
import dev.berth.testkit.FaultyLink;
import dev.berth.testkit.Login;
import dev.berth.testkit.TestCluster;
import java.net.URI;
import java.time.Duration;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.function.Executable;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

@ClusterTest
@StartsEarly
class NotebookTest {
  private static final Duration PATIENCE = Duration.ofMinutes(3);

  private final TestCluster lab;

  NotebookTest(TestCluster lab) {
    this.lab = lab;
  }

  @ParameterizedTest
  @ValueSource(strings = {"slurm", "condor", "direct"})
  void aCellRunsOnTheJobsGpuAlsoAfterACutAndFromAnotherClient(String scheduler) throws Exception {
    boolean hasGpus = !scheduler.equals("direct");
    Login user =
        lab.sshd("DisableForwarding yes\nMaxSessions " + (hasGpus ? 10 : 1))
            .as(lab.newUser().user());
    try (FaultyLink link = user.link()) {
      Profile profile =
          scheduler.equals("condor")
              ? link.login().condor()
              : link.login().profile().scheduler(scheduler);
      String id;
      String kernel;
      URI url;
      try (Cluster cluster = Cluster.connect(profile)) {
        Allocation node = cluster.allocate(cpu(1).gpus(hasGpus ? 1 : 0).memory("1G").time("10m"));
        Notebook notebook = node.jupyter();
        JupyterClient client = new JupyterClient(notebook);
        url = notebook.url();
        assertEquals("127.0.0.1", url.getHost());
        assertEquals(403, client.statusWithoutToken("api/kernels"));
        kernel = client.startKernel();
        String gpus = node.run("echo -n $CUDA_VISIBLE_DEVICES").stdout();
        assertEquals(hasGpus, !gpus.isEmpty());
        assertEquals(
            gpus,
            client.firstLine(
                kernel, "import os; kept = 42; print(os.environ['CUDA_VISIBLE_DEVICES'])"));
        assertEquals(404, client.get("api/no-such-thing/" + notebook.token()).statusCode());
        assertTokenIsHidden(node, notebook);

        link.cut();
        await()
            .atMost(PATIENCE)
            .ignoreExceptions()
            .until(() -> client.get("api/status").statusCode() == 200);
        assertEquals("42", client.firstLine(kernel, "print(kept)"));
        node.detach();
        id = node.id();
      }
      try (Cluster cluster = Cluster.connect(profile)) {
        Allocation node = cluster.allocation(id);
        String host = node.host();
        List<Notebook> found = node.notebooks();
        assertEquals(List.of(url), found.stream().map(Notebook::url).toList());
        assertEquals("42", new JupyterClient(found.get(0)).firstLine(kernel, "print(kept)"));
        node.release();
        String leftovers = "find /tmp -maxdepth 1 -name 'berth-[jn]*' -user " + user.user();
        await().atMost(PATIENCE).until(() -> lab.exec(host, leftovers), String::isEmpty);
        await().atMost(PATIENCE).until(() -> cluster.queue().iterator().hasNext(), any -> !any);
      }
    }
  }

  private void assertTokenIsHidden(Allocation node, Notebook notebook) {
    String token = notebook.token();
    await().atMost(PATIENCE).until(() -> log(notebook).contains("no-such-thing"));
    assertFalse(log(notebook).contains(token));
    assertFalse(notebook.toString().contains(token));
    for (String host : List.of("login", node.host())) {
      assertFalse(lab.exec(host, "ps -eww -o args").contains(token), host);
    }
    assertEquals("", node.run(Command.shell("grep -rlFf - ~/.berth").stdin(token)).stdout());
  }

  private static String log(Notebook notebook) {
    return new String(notebook.log().read(0, 1 << 20), UTF_8);
  }

  @Test
  void twoNotebooksShareANodeEachWithItsOwnPortFolderAndKernel() throws Exception {
    Login user = lab.newUser();
    user.exec(
        """
        mkdir 'my work' .jupyter && echo 'raise SystemExit("hidden")' >'my work/http.py'
        echo "c.IdentityProvider.token = ''" >.jupyter/jupyter_server_config.py
        python3 -m venv --without-pip --system-site-packages own
        """);
    try (Cluster cluster = Cluster.connect(user.slurm().with("jupyter.ports", "5900-5901"));
        Allocation node = cluster.allocate(cpu(1).time("10m"))) {
      Notebook first = node.jupyter(JupyterSpec.defaults().directory("~/my work"));
      Notebook second =
          node.jupyter(
              JupyterSpec.defaults()
                  .in(Venv.existing("~/own"))
                  .env("SEED", "7")
                  .argument("--ServerApp.base_url=/two"));
      assertNotEquals(first.token(), second.token());
      assertEquals(List.of(first, second), node.notebooks());
      assertEquals("2\n", node.run("ss -Hltn | grep -c '127.0.0.1:590[01] '").stdout());
      assertFails("No port in 5900-5901 is free", node::jupyter);

      JupyterClient one = new JupyterClient(first);
      assertTrue(one.get("api/contents").body().contains("http.py"));
      assertEquals(403, one.statusWithoutToken("api/contents"));
      JupyterClient two = new JupyterClient(second);
      assertEquals(
          "/home/" + user.user() + "/own 7",
          two.firstLine(
              two.startKernel(), "import os, sys; print(sys.prefix, os.environ['SEED'])"));

      second.close();
      assertEquals(List.of(first), node.notebooks());
      assertEquals("", node.run("pgrep -u $USER -f 'ipykerne[l]_launcher -f'").stdout());
      node.run("kill -9 $(ss -Hltnp | grep ':590[01] ' | grep -Po 'pid=\\K\\d+')").orThrow();
      assertFails("is running at", first::await);
      assertFalse(first.isRunning());
    }
  }

  @Test
  void runsInAContainedContainer() throws Exception {
    assumeTrue(lab.exec("gpu01", "command -v apptainer || true").contains("apptainer"));
    Login user = lab.newUser();
    // An image that borrows the node's programs takes no time to build.
    user.exec(
        """
        mkdir -p image/{usr,etc,proc,sys,dev,tmp,var/tmp,home} && cd image
        cp -a /bin /lib* . && cp /etc/{passwd,group,hosts} etc && cp -a /etc/alternatives etc
        mkdir -p etc/ssl/certs && cp /etc/ssl/certs/ca-certificates.crt etc/ssl/certs
        """);
    Environment container = Apptainer.image("~/image").bind("/usr").contained();
    try (Cluster cluster = Cluster.connect(user.slurm());
        Allocation node = cluster.allocate(gpu(1).time("10m"))) {
      Notebook notebook = node.jupyter(JupyterSpec.defaults().in(container).secretEnv("KEY", "k"));
      JupyterClient client = new JupyterClient(notebook);
      assertEquals(403, client.statusWithoutToken("api/kernels"));
      assertEquals(
          "image k " + node.run("echo -n $CUDA_VISIBLE_DEVICES").stdout(),
          client.firstLine(
              client.startKernel(),
              "from os import environ as e; print(e['APPTAINER_NAME'], e['KEY'], e['CUDA_VISIBLE_DEVICES'])"));
      notebook.close();
      await()
          .atMost(PATIENCE)
          .until(() -> node.run("pgrep -a -u $USER python").stdout(), String::isEmpty);
    }
  }

  @Test
  void saysWhyJupyterDoesNotStart() {
    Login user = lab.newUser();
    user.exec(
        "python3 -m venv --without-pip bare; mkdir tools; ln -s /usr/bin/{bash,sh} ~/bare/bin/python3 tools");
    try (Cluster cluster = Cluster.connect(user.slurm());
        Allocation node = cluster.allocate(cpu(1).time("10m"))) {
      JupyterSpec bare = JupyterSpec.defaults().in(Venv.existing("~/bare"));
      assertFails("Add ipykernel to the environment", () -> node.jupyter(bare));
      String tools = "/home/" + user.user() + "/tools";
      assertFails("Add jupyterlab to the environment", () -> node.jupyter(bare.env("PATH", tools)));
      assertFails(
          "No such directory",
          () -> node.jupyter(JupyterSpec.defaults().argument("--ServerApp.root_dir=/none")));
      assertEquals(List.of(), node.notebooks());
    }
  }

  @Test
  void theCallsFolderWinsOverJupytersOwnSettings() throws Exception {
    Login user = lab.newUser();
    user.exec(
        """
        mkdir -p .jupyter 'my work' other/inner && touch 'my work/asked' other/configured
        for key in {Server,Lab,Notebook}App.{root,notebook}_dir {,File}ContentsManager.root_dir \\
            AsyncLargeFileManager.root_dir {,Async}MappingKernelManager.root_dir; do
          echo "c.$key = '$HOME/other'"
        done >.jupyter/jupyter_server_config.py
        for key in ServerApp FileContentsManager; do
          echo "c.$key.preferred_dir = '$HOME/other/inner'"
        done >>.jupyter/jupyter_server_config.py
        cp .jupyter/jupyter_{server,lab}_config.py
        """);
    try (Cluster cluster = Cluster.connect(user.slurm());
        Allocation node = cluster.allocate(cpu(1).time("10m"))) {
      JupyterClient asked =
          new JupyterClient(node.jupyter(JupyterSpec.defaults().directory("~/my work")));
      assertTrue(asked.get("api/contents").body().contains("asked"));
      assertEquals(
          "/home/" + user.user() + "/my work",
          asked.firstLine(asked.startKernel(), "import os; print(os.getcwd())"));

      JupyterClient usual = new JupyterClient(node.jupyter());
      assertTrue(usual.get("api/contents").body().contains("configured"));
    }
  }

  private static void assertFails(String words, Executable call) {
    String message = assertThrows(ClusterException.class, call).getMessage();
    assertTrue(message.contains(words), message);
  }
}
