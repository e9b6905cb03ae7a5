package dev.berth.internal.files;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.berth.ClusterException;
import dev.berth.internal.store.Scripts;
import dev.berth.internal.transport.LinkCutException;
import dev.berth.spi.Reply;
import dev.berth.spi.Script;
import java.io.ByteArrayInputStream;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.InputStream;
import java.nio.file.Files;
import java.nio.file.Path;

/** Copies a file or a folder from the cluster. The first request brings all of a small one. */
final class Download {
  private static final Script DOWNLOAD =
      Scripts.load("files/common.sh", "files/download.sh").timeout(Courier.WHOLE_TREE);

  private Download() {}

  static void run(Courier courier, String source, Path local) {
    Courier.Receiver receiver = in -> receive(in, courier, source, local.toAbsolutePath());
    courier.persist(
        () -> {
          Reply first = courier.run(DOWNLOAD.with(source, Integer.toString(Courier.SMALL / 1024)));
          InputStream in = new ByteArrayInputStream(first.bytes());
          long size = 1024 * Long.parseLong(line(in));
          return courier.check(
              in.available() > 0
                  ? receiver.read(in)
                  : courier.receive(DOWNLOAD.with(source), size, receiver));
        });
  }

  private static Reply receive(InputStream in, Courier courier, String source, Path local)
      throws IOException {
    boolean isFolder = line(in).equals("folder");
    Path target = local;
    if (!isFolder && Files.isDirectory(local)) {
      target = LocalNames.child(local, source.substring(source.lastIndexOf('/') + 1));
    } else if (Files.exists(local) && !Files.isDirectory(local)) {
      if (isFolder || !Files.isRegularFile(local)) {
        throw new ClusterException(
            source + " cannot replace " + local + ", which is of another kind. Name a new path.");
      }
    }
    try (Unpacker unpacker = new Unpacker(target, isFolder, courier::notice)) {
      unpacker.stage(new TarReader(in));
      // Tar pads a file that it cannot read to the end, and only its exit code tells.
      Reply reply = Courier.trailer(in.readNBytes(Courier.SMALL));
      if (reply.ok()) {
        unpacker.commit();
      }
      return reply;
    }
  }

  private static String line(InputStream in) throws IOException {
    ByteArrayOutputStream line = new ByteArrayOutputStream();
    for (int next = in.read(); next != '\n'; next = in.read()) {
      if (next < 0 || line.size() > 100) {
        throw new LinkCutException("The stream ended early.", null);
      }
      line.write(next);
    }
    return line.toString(UTF_8);
  }
}
