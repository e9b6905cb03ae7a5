package dev.berth.internal.util;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.ByteArrayOutputStream;
import java.io.EOFException;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.nio.file.attribute.FileTime;
import java.time.Instant;
import org.apache.commons.compress.archivers.tar.TarArchiveEntry;
import org.apache.commons.compress.archivers.tar.TarArchiveOutputStream;
import org.apache.commons.compress.archivers.tar.TarConstants;
import org.apache.commons.io.function.Uncheck;

/** Sets up commons-compress to write an archive for GNU tar and bsdtar. Not thread-safe. */
public final class TarOutput {
  /** Adds the entries of an archive. Their names are relative and use '/'. */
  public interface Contents {
    void addTo(TarOutput tar) throws IOException;
  }

  private final TarArchiveOutputStream tar;

  private TarOutput(OutputStream out) {
    tar = new TarArchiveOutputStream(out, UTF_8.name());
    // These modes write no pax headers. Tar converts the names in those to its own locale, which
    // fails in the C locale.
    tar.setLongFileMode(TarArchiveOutputStream.LONGFILE_GNU);
    tar.setBigNumberMode(TarArchiveOutputStream.BIGNUMBER_STAR);
  }

  /** Writes a whole archive, 512 bytes at a time. The stream is neither flushed nor closed. */
  public static void write(OutputStream out, Contents contents) throws IOException {
    TarOutput output = new TarOutput(out);
    contents.addTo(output);
    output.tar.finish();
  }

  public static byte[] toBytes(Contents contents) {
    ByteArrayOutputStream bytes = new ByteArrayOutputStream();
    Uncheck.run(() -> write(bytes, contents));
    return bytes.toByteArray();
  }

  /** Adds a directory. A mode is an octal number such as {@code 0700}. */
  public TarOutput directory(String name, int mode) throws IOException {
    return add(header(name + "/", TarConstants.LF_DIR, mode), new byte[0]);
  }

  public TarOutput symlink(String name, String target) throws IOException {
    TarArchiveEntry header = header(name, TarConstants.LF_SYMLINK, 0777);
    header.setLinkName(target);
    return add(header, new byte[0]);
  }

  /** Adds a file that was modified now. */
  public TarOutput file(String name, int mode, byte[] content) throws IOException {
    return add(header(name, TarConstants.LF_NORMAL, mode), content);
  }

  /**
   * Adds a file of the next {@code size} bytes of a stream.
   *
   * @throws EOFException if the stream ends sooner; the archive is then of no use
   */
  public void file(String name, int mode, Instant modified, long size, InputStream content)
      throws IOException {
    TarArchiveEntry header = header(name, TarConstants.LF_NORMAL, mode);
    header.setModTime(FileTime.from(modified));
    header.setSize(size);
    tar.putArchiveEntry(header);
    Streams.copy(content, tar, size);
    tar.closeArchiveEntry();
  }

  private TarOutput add(TarArchiveEntry header, byte[] content) throws IOException {
    header.setSize(content.length);
    tar.putArchiveEntry(header);
    tar.write(content);
    tar.closeArchiveEntry();
    return this;
  }

  private static TarArchiveEntry header(String name, byte type, int mode) {
    TarArchiveEntry header = new TarArchiveEntry(name, type, /* preserveAbsolutePath= */ true);
    header.setMode(mode);
    return header;
  }
}
