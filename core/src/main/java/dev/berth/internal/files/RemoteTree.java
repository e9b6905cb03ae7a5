package dev.berth.internal.files;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.berth.internal.transport.LinkCutException;
import dev.berth.internal.util.Digests;
import dev.berth.internal.util.Scripts;
import dev.berth.internal.util.Streams;
import dev.berth.spi.Reply;
import dev.berth.spi.Script;
import java.io.ByteArrayInputStream;
import java.io.ByteArrayOutputStream;
import java.io.EOFException;
import java.io.IOException;
import java.io.InputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import org.apache.commons.io.function.IOConsumer;
import org.apache.commons.io.function.IOFunction;

/** A file or folder on the cluster, as download.sh serves it. */
final class RemoteTree {
  private static final Script DOWNLOAD =
      Scripts.load("files/common.sh", "files/download.sh").timeout(ArchiveTransfer.WHOLE_TREE);
  private static final int RANGES_PER_REQUEST = 100;

  /** A byte range of a file on the cluster, and the local copy that should match it. */
  record Range(String name, Path copy, long from, long to) {}

  private final ArchiveTransfer transfer;
  private final String source;
  private Map<String, RemoteStamp> listed = new LinkedHashMap<>();
  private String lastListed = "";

  RemoteTree(ArchiveTransfer transfer, String source) {
    this.transfer = transfer;
    this.source = source;
  }

  /** Returns the reply to the first request, which has all of a small tree. */
  InputStream first() {
    Script script = DOWNLOAD.with("first", source, Integer.toString(ArchiveTransfer.SMALL / 1024));
    return new ByteArrayInputStream(transfer.check(transfer.link().runOnce(script)).bytes());
  }

  /** Lists everything, each folder ahead of what it holds. After a cut it goes on where it was. */
  Map<String, RemoteStamp> stamps(boolean areFew) throws IOException {
    Script script = DOWNLOAD.with("stamps", source, lastListed);
    IOFunction<InputStream, Reply> receiver =
        in -> {
          RemoteStamp.read(in, this::addListed);
          return ArchiveTransfer.readTrailer(in.readAllBytes());
        };
    transfer.check(
        areFew
            ? receiver.apply(new ByteArrayInputStream(transfer.run(script).bytes()))
            : transfer.exchange(transfer.link().openStream(script), out -> {}, receiver));
    Map<String, RemoteStamp> all = listed;
    listed = new LinkedHashMap<>();
    lastListed = "";
    return all;
  }

  /** Streams an archive of some names, and a trailer, to a receiver. */
  Reply archive(List<String> names, IOFunction<InputStream, Reply> receiver) {
    return transfer.exchange(
        transfer.link().openStream(DOWNLOAD.with("archive", source)),
        out -> Streams.writeFields(out, names),
        receiver);
  }

  /** Streams a range to a receiver. Returns false if the file was replaced or is shorter now. */
  boolean rest(Range range, String inode, IOConsumer<InputStream> receiver) {
    Script script =
        DOWNLOAD.with("rest", source, range.name, inode, "" + range.from, "" + range.to);
    return transfer.exchange(
        transfer.link().openStream(script),
        out -> {},
        in -> {
          try {
            boolean isSame = line(in).equals("same");
            if (isSame) {
              receiver.accept(in);
            }
            return isSame;
          } catch (EOFException e) {
            throw new LinkCutException("The stream ended early.", e);
          }
        });
  }

  /** Returns the names whose range on the cluster differs from the local copy. */
  List<String> differing(List<Range> ranges) throws IOException {
    List<String> names = new ArrayList<>();
    for (int at = 0; at < ranges.size(); at += RANGES_PER_REQUEST) {
      List<Range> some = ranges.subList(at, Math.min(ranges.size(), at + RANGES_PER_REQUEST));
      List<String> arguments = new ArrayList<>(List.of("digests", source));
      some.forEach(range -> arguments.addAll(List.of(range.name, "" + range.from, "" + range.to)));
      List<String> theirs = transfer.run(DOWNLOAD.with(arguments)).stdout().lines().toList();
      for (int i = 0; i < some.size(); i++) {
        Range range = some.get(i);
        try (InputStream in = Files.newInputStream(range.copy)) {
          in.skipNBytes(range.from);
          if (!theirs.get(i).startsWith(Digests.of(in, range.to - range.from))) {
            names.add(range.name);
          }
        }
      }
    }
    return names;
  }

  static String line(InputStream in) throws IOException {
    ByteArrayOutputStream line = new ByteArrayOutputStream();
    for (int next = in.read(); next != '\n'; next = in.read()) {
      if (next < 0 || line.size() > 100) {
        throw new LinkCutException("The stream ended early.", null);
      }
      line.write(next);
    }
    return line.toString(UTF_8);
  }

  private void addListed(String name, RemoteStamp stamp) {
    listed.put(name, stamp);
    lastListed = name;
    transfer.progressed();
  }
}
