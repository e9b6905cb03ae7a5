package dev.berth.internal.files;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.berth.internal.files.LocalFile.Kind;
import dev.berth.internal.transport.LinkCutException;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.InputStream;
import java.util.function.BiConsumer;

/** What stat says of an entry on the cluster. Any write to a file changes it. */
record RemoteStamp(Kind kind, String inode, long size, long seconds, String times) {
  private static final RemoteStamp FOLDER = new RemoteStamp(Kind.FOLDER, "", 0, 0, "");

  /** Reads "MODE|INODE|SIZE|SECONDS|TIMES|NAME//" lines up to a NUL. A name may hold line ends. */
  static void read(InputStream in, BiConsumer<String, RemoteStamp> found) throws IOException {
    ByteArrayOutputStream line = new ByteArrayOutputStream();
    int slashes = 0;
    for (int next = in.read(); next != 0; next = in.read()) {
      if (next < 0) {
        throw new LinkCutException("The stream ended early.", null);
      }
      if (next == '\n' && slashes >= 2) {
        String[] fields = line.toString(UTF_8).split("\\|", 6);
        found.accept(fields[5].substring(0, fields[5].length() - 2), of(fields));
        line.reset();
      } else {
        line.write(next);
      }
      slashes = next == '/' ? slashes + 1 : 0;
    }
  }

  /** Tells whether an archive's entry has this size and time. */
  boolean matches(TarInput.Header entry) {
    return entry.size() == size && entry.modified().getEpochSecond() == seconds;
  }

  private static RemoteStamp of(String[] fields) {
    Kind kind = Kind.of(Integer.parseInt(fields[0], 16));
    // A folder's own times change with each file that is made in it.
    return kind == Kind.FOLDER
        ? FOLDER
        : new RemoteStamp(
            kind, fields[1], Long.parseLong(fields[2]), Long.parseLong(fields[3]), fields[4]);
  }
}
