package dev.berth.internal.command;

import static org.assertj.core.api.Assertions.assertThat;

import dev.berth.ClusterException;
import dev.berth.internal.transport.Link;
import dev.berth.internal.transport.LocalTransport;
import dev.berth.spi.Script;
import java.io.FileInputStream;
import java.io.IOException;
import java.io.RandomAccessFile;
import java.nio.file.Path;
import java.time.Duration;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class ExitWatcherTest {
  @Test
  void anInterruptWakesTheWatchThatWaits(@TempDir Path spool) throws IOException {
    Link link = new Link("here", new LocalTransport(), false, "", Duration.ofSeconds(30));
    try {
      String register = "cd \"$1\" && mkfifo wake-1 && echo wake-1 >key.waiters";
      link.run(Script.line(register).with(spool.toString())).orThrow("Cannot make a FIFO");
      try (var fifo = new RandomAccessFile(spool.resolve("wake-1").toFile(), "rw")) {
        link.run(ExitWatcher.WATCH.with("interrupt", spool.toString(), "key", "1"));

        assertThat(new FileInputStream(fifo.getFD()).available()).isEqualTo(1);
      }
    } finally {
      link.close(new ClusterException("The test is over."));
    }
  }
}
