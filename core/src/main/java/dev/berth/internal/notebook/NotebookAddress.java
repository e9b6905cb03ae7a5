package dev.berth.internal.notebook;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.berth.internal.allocation.NodeSession;
import dev.berth.internal.util.Scripts;
import dev.berth.spi.Script;
import java.util.List;
import java.util.Optional;

/**
 * How to reach a notebook. It is kept on the node, for a client that comes later.
 *
 * @param localPort the port that the first client listened on
 */
record NotebookAddress(int port, int localPort, String basePath, String token) {
  private static final Script RECORD = Scripts.load("notebook/record.sh");

  /** Returns nothing for a notebook that is still starting. */
  static Optional<NotebookAddress> load(NodeSession node, String name) {
    List<String> lines =
        node
            .link()
            .run(RECORD.with("get", file(node, name)))
            .orThrow("The notebook's address cannot be read on " + node.host())
            .stdout()
            .lines()
            .toList();
    return lines.isEmpty()
        ? Optional.empty()
        : Optional.of(
            new NotebookAddress(
                Integer.parseInt(lines.get(0)),
                Integer.parseInt(lines.get(1)),
                lines.get(2),
                lines.get(3)));
  }

  void save(NodeSession node, String name) {
    String lines = port + "\n" + localPort + "\n" + basePath + "\n" + token + "\n";
    node
        .link()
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
