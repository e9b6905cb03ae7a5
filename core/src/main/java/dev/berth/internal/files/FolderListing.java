package dev.berth.internal.files;

import dev.berth.RemoteFile;
import dev.berth.internal.files.LocalFile.Kind;
import dev.berth.spi.TextTable;
import dev.berth.spi.Units;
import java.time.Instant;
import java.util.AbstractList;
import java.util.Comparator;
import java.util.List;
import java.util.regex.MatchResult;
import java.util.regex.Pattern;

/** The entries of a remote folder, as list.sh prints them. It prints as a table. */
final class FolderListing extends AbstractList<RemoteFile> {
  private static final Pattern LINE =
      Pattern.compile("(\\p{XDigit}+) (\\d+) (-?\\d+) \\./([^/]+)/\n");

  private final List<RemoteFile> files;

  FolderListing(String folder, String reply) {
    files =
        LINE.matcher(reply)
            .results()
            .map(line -> parse(folder, line))
            .sorted(Comparator.comparing(RemoteFile::name))
            .toList();
  }

  private static RemoteFile parse(String folder, MatchResult line) {
    Kind kind = Kind.of(Integer.parseInt(line.group(1), 16));
    return new Row(
        line.group(4),
        (folder.endsWith("/") ? folder : folder + "/") + line.group(4),
        kind == Kind.FOLDER,
        kind == Kind.LINK,
        Long.parseLong(line.group(2)),
        Instant.ofEpochSecond(Long.parseLong(line.group(3))));
  }

  @Override
  public RemoteFile get(int index) {
    return files.get(index);
  }

  @Override
  public int size() {
    return files.size();
  }

  @Override
  public String toString() {
    TextTable table = TextTable.of("NAME", "SIZE", "MODIFIED");
    for (RemoteFile file : files) {
      String mark = file.isDirectory() ? "/" : file.isLink() ? "@" : "";
      String size = mark.isEmpty() ? Units.formatBytes(file.size()) : "";
      table.row(file.name() + mark, size, file.modified());
    }
    return table.head("forEach(System.out::println)");
  }

  private record Row(
      String name, String path, boolean isDirectory, boolean isLink, long size, Instant modified)
      implements RemoteFile {
    @Override
    public String toString() {
      return path;
    }
  }
}
