package dev.berth.internal.environment;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.berth.ClusterException;
import dev.berth.internal.transport.Channel;
import dev.berth.internal.transport.Link;
import dev.berth.internal.transport.LinkCutException;
import dev.berth.internal.util.Scripts;
import dev.berth.internal.util.Threads;
import dev.berth.internal.util.Waits;
import dev.berth.spi.Script;
import java.io.BufferedReader;
import java.io.IOException;
import java.io.InputStreamReader;
import java.util.OptionalInt;
import java.util.UUID;
import java.util.function.Consumer;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Runs a build on the login node. A build outlives a cut link, and the next try waits for it. */
final class LoginBuild {
  private static final Logger LOG = LoggerFactory.getLogger(LoginBuild.class);
  private static final Script STREAM = Scripts.load("environment/login-build.sh");
  private static final int MOST_CUTS = 10;

  private LoginBuild() {}

  /** Passes on the lines that the script prints, and returns its exit code. */
  static int run(Link link, String script, Consumer<String> lines) {
    String mark = UUID.randomUUID() + " ";
    for (int cuts = 0; cuts < MOST_CUTS; cuts++) {
      try (Channel channel = link.openStream(STREAM.with(script, mark))) {
        OptionalInt exitCode = Waits.get(Threads.supply(() -> read(channel, mark, lines)));
        if (exitCode.isPresent()) {
          return exitCode.getAsInt();
        }
      } catch (LinkCutException e) {
        LOG.debug("The link was cut as a build started", e);
      }
    }
    throw new ClusterException(
        "A build on the login node was cut off %s times. If the site ends long processes there, set the profile's buildOn to node."
            .formatted(MOST_CUTS));
  }

  private static OptionalInt read(Channel channel, String mark, Consumer<String> lines) {
    BufferedReader reader = new BufferedReader(new InputStreamReader(channel.input(), UTF_8));
    try {
      for (String line = reader.readLine(); line != null; line = reader.readLine()) {
        if (line.startsWith(mark) && line.endsWith(".")) {
          return OptionalInt.of(Integer.parseInt(line, mark.length(), line.length() - 1, 10));
        }
        lines.accept(line);
      }
    } catch (IOException | LinkCutException e) {
      LOG.debug("The link was cut under a build", e);
    }
    return OptionalInt.empty();
  }
}
