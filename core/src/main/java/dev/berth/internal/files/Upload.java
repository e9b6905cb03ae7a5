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

  static void run(ArchiveTransfer transfer, Path local, String target) {
    boolean isFolder = Files.isDirectory(local);
    String name = isFolder ? "" : LocalPaths.text(local.getFileName());
    try (StableFiles tree = new StableFiles(() -> LocalTree.whole(local), transfer::notice);
        ResumableUpload upload =
            new ResumableUpload(transfer, UPLOAD, isFolder ? "folder" : "file", target, name)) {
      transfer.check(transfer.retryAfterCuts(() -> tree.use(files -> upload.send(entries(files)))));
    }
  }

  private static List<ArchiveEntry> entries(List<LocalFile> files) throws IOException {
    List<ArchiveEntry> entries = new ArrayList<>();
    for (LocalFile file : files) {
      entries.add(ArchiveEntry.of("data" + file.name(), file));
    }
    return entries;
  }
}
