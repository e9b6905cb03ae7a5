package dev.berth.internal.files;

import dev.berth.internal.files.Courier.Delivery;
import dev.berth.internal.files.LocalFile.Kind;
import dev.berth.internal.store.Scripts;
import dev.berth.internal.store.TarWriter;
import dev.berth.spi.Script;
import java.io.IOException;
import java.io.InputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;

/** Copies a file or a folder to the cluster, byte for byte. */
final class Upload {
  private static final Script UPLOAD = Scripts.load("files/common.sh", "files/upload.sh");

  private Upload() {}

  static void run(Courier courier, Path local, String target) {
    Script script =
        Files.isDirectory(local)
            ? UPLOAD.with("folder", target, "")
            : UPLOAD.with("file", target, LocalNames.text(local.getFileName()));
    courier.persist(
        () -> {
          List<LocalFile> files = LocalTree.whole(local);
          try (Delivery delivery = courier.deliveryTo(script)) {
            return courier.check(
                delivery.send(LocalTree.archiveSize(files), tar -> add(files, tar)));
          }
        });
  }

  private static void add(List<LocalFile> files, TarWriter tar) throws IOException {
    for (LocalFile file : files) {
      String name = "data" + file.name();
      if (file.kind() == Kind.FOLDER) {
        tar.directory(name, file.mode());
      } else if (file.kind() == Kind.LINK) {
        tar.symlink(name, file.linkTarget());
      } else {
        try (InputStream content = Files.newInputStream(file.path())) {
          tar.file(name, file.remoteMode(), file.modified(), file.size(), content);
        }
      }
    }
  }
}
