package dev.berth.internal.files;

import java.io.IOException;
import java.nio.file.DirectoryStream;
import java.nio.file.Files;
import java.nio.file.Path;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** A private folder of numbered files on this machine, which is deleted on close. */
final class ScratchFolder implements AutoCloseable {
  private static final Logger LOG = LoggerFactory.getLogger(ScratchFolder.class);

  private final Path folder;
  private int files;

  ScratchFolder(Path parent) throws IOException {
    folder = Files.createTempDirectory(parent, ".berth-part-");
  }

  Path path() {
    return folder;
  }

  /** Returns an unused path in the folder. */
  Path next() {
    return folder.resolve(Integer.toString(files++));
  }

  @Override
  public void close() {
    try {
      try (DirectoryStream<Path> left = Files.newDirectoryStream(folder)) {
        for (Path file : left) {
          Files.delete(file);
        }
      }
      Files.delete(folder);
    } catch (IOException e) {
      LOG.warn("Cannot remove {}", folder, e);
    }
  }
}
