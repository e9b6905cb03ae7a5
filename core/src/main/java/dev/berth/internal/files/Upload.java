package dev.berth.internal.files;

import dev.berth.internal.util.LocalPaths;
import dev.berth.internal.util.Scripts;
import dev.berth.spi.Script;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;

/** Copies a file or a folder to the cluster, byte for byte. */
final class Upload {
  private static final Script UPLOAD =
      Scripts.load("files/common.sh", "files/stage.sh", "files/upload.sh");

  private Upload() {}

  static void run(ArchiveTransfer courier, Path local, String target) {
    boolean isFolder = Files.isDirectory(local);
    String name = isFolder ? "" : LocalPaths.text(local.getFileName());
    try (LocalVersions tree = new LocalVersions(() -> LocalTree.whole(local), courier::notice);
        ResumableUpload delivery =
            new ResumableUpload(courier, UPLOAD, isFolder ? "folder" : "file", target, name)) {
      courier.check(courier.persist(() -> tree.use(files -> delivery.send(parts(files)))));
    }
  }

  private static List<ArchiveEntry> parts(List<LocalFile> files) throws IOException {
    List<ArchiveEntry> parts = new ArrayList<>();
    for (LocalFile file : files) {
      parts.add(ArchiveEntry.of("data" + file.name(), file));
    }
    return parts;
  }
}
