package dev.berth.internal.direct;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.stream.Collectors.joining;

import dev.berth.spi.Script;
import dev.berth.spi.Shell;
import dev.berth.spi.Site;
import java.io.ByteArrayInputStream;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Stream;

/** The bash that keeps a machine's queue. Each submission has a copy, which runs with no client. */
final class QueueScript {
  static final String TEXT =
      Stream.of("processes.sh", "machine.sh", "queue.sh", "actions.sh")
          .map(QueueScript::resource)
          .collect(joining("\n"));

  private static final Script SCRIPT = Script.read(new ByteArrayInputStream(TEXT.getBytes(UTF_8)));

  private QueueScript() {}

  static String resource(String name) {
    return Script.read(QueueScript.class.getResourceAsStream(name)).text();
  }

  /** Machines that share a home folder each have their own queue. */
  static String stateFolder(Site site) {
    return site.workDir() + "/direct/" + site.machine();
  }

  /** Runs an action of actions.sh and returns the lines that it prints. */
  static List<String> run(Shell shell, String action, List<String> arguments) {
    List<String> words = new ArrayList<>(List.of(stateFolder(shell), action));
    words.addAll(arguments);
    return shell
        .run(SCRIPT.with(words))
        .orThrow("The queue on " + shell.machine() + " failed at \"" + action + "\"")
        .stdout()
        .lines()
        .toList();
  }
}
