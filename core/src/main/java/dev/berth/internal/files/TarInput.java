package dev.berth.internal.files;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.nio.charset.StandardCharsets.UTF_8;

import dev.berth.ClusterException;
import dev.berth.internal.transport.LinkCutException;
import java.io.IOException;
import java.io.InputStream;
import java.time.Instant;
import java.util.Objects;
import org.apache.commons.compress.archivers.tar.TarArchiveEntry;
import org.apache.commons.compress.archivers.tar.TarArchiveInputStream;
import org.apache.commons.compress.archivers.tar.TarConstants;
import org.apache.commons.io.input.ProxyInputStream;
import org.jspecify.annotations.Nullable;

/**
 * Sets up commons-compress to read an archive from the cluster's tar. Names arrive byte for byte,
 * and a stream that ends early counts as a cut link. What follows the archive is left unread.
 */
final class TarInput extends TarArchiveInputStream {
  private static final int LONGEST_NAME = 1 << 16;

  /** An entry's header. Its type is one of the {@code LF_} values of {@link TarConstants}. */
  record Header(String name, byte type, int mode, long size, Instant modified, String target) {}

  private @Nullable String longName;

  TarInput(InputStream in) {
    // Names are read as one char for each byte, since the library would turn bad UTF-8 into '?'.
    super(failingAtEnd(in), TarConstants.DEFAULT_RCDSIZE, ISO_8859_1.name());
  }

  /** Returns the next header, or null at the end. Reading then gives that entry's content. */
  @Nullable Header next() {
    longName = null;
    try {
      TarArchiveEntry entry = getNextEntry();
      if (entry == null) {
        return null;
      }
      if (!entry.isCheckSumOK()) {
        throw new IOException("Wrong checksum");
      }
      return new Header(
          utf8(Objects.requireNonNullElse(longName, entry.getName())),
          entry.getLinkFlag() == TarConstants.LF_OLDNORM
              ? TarConstants.LF_NORMAL
              : entry.getLinkFlag(),
          entry.getMode() & 0777,
          entry.getSize(),
          Instant.ofEpochSecond(
              Math.max(0, entry.getLastModifiedTime().toInstant().getEpochSecond())),
          utf8(entry.getLinkName()));
    } catch (IOException e) {
      throw new ClusterException(
          "The cluster's tar wrote a damaged archive. Check that it is GNU tar or bsdtar.", e);
    }
  }

  /** Keeps a long name for Unpacker to check. The library drops a leading '/' or drive letter. */
  @Override
  protected byte @Nullable [] getLongNameData() throws IOException {
    TarArchiveEntry header = getCurrentEntry();
    if (!header.isCheckSumOK() || header.getSize() > LONGEST_NAME) {
      throw new IOException("Bad header for a long name");
    }
    byte[] text = super.getLongNameData();
    if (text != null && header.isGNULongNameEntry()) {
      longName = new String(text, ISO_8859_1);
    }
    return text;
  }

  /** Stops at the first block of zeros. After a tar that failed, the next may be its error text. */
  @Override
  protected byte @Nullable [] readRecord() throws IOException {
    return isAtEOF() ? null : super.readRecord();
  }

  /** The library would take a stream that is cut between two entries for a whole archive. */
  private static InputStream failingAtEnd(InputStream in) {
    return new ProxyInputStream(in) {
      @Override
      protected void afterRead(int count) {
        if (count < 0) {
          throw new LinkCutException("The archive ended early.", null);
        }
      }
    };
  }

  private static String utf8(String bytes) {
    return new String(bytes.getBytes(ISO_8859_1), UTF_8);
  }
}
