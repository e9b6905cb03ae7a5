package dev.berth.internal.notebook;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.berth.internal.allocation.NodeSession;
import dev.berth.internal.util.Scripts;
import dev.berth.spi.Reply;
import dev.berth.spi.Script;
import java.util.List;
import java.util.Optional;

/**
 * How to reach a notebook. It is stored on the node, for a client that attaches later.
 *
 * @param localPort the port that the first client listened on
 */
record NotebookAddress(int port, int localPort, String basePath, String token) {
  private static final Script RECORD = Scripts.load("notebook/record.sh");

  /** Returns nothing for a notebook that is still starting. */
  static Optional<NotebookAddress> load(NodeSession node, String name) {
    Reply reply = node.link().run(RECORD.with("get", file(node, name)));
    reply.orThrow("The notebook's address cannot be read on " + node.host());
    List<String> lines = reply.stdout().lines().toList();
    if (lines.isEmpty()) {
      return Optional.empty();
    }
    int port = Integer.parseInt(lines.get(0));
    int localPort = Integer.parseInt(lines.get(1));
    return Optional.of(new NotebookAddress(port, localPort, lines.get(2), lines.get(3)));
  }

  void save(NodeSession node, String name) {
    String lines = port + "\n" + localPort + "\n" + basePath + "\n" + token + "\n";
    node.link()
        .run(RECORD.with("put", file(node, name)).input(lines.getBytes(UTF_8)))
        .orThrow("The notebook's address cannot be kept on " + node.host());
  }

  private static String file(NodeSession node, String name) {
    return node.folder() + "/" + name + ".address";
  }

  @Override
  public String toString() {
    return "port " + port;
  }
}
