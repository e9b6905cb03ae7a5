package dev.berth.jvm.internal.wire;

import java.io.Closeable;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;

/** A name in a private folder, which goes when this is closed. */
public final class TemporaryFile implements Closeable {
  private final Path path;

  public TemporaryFile(String name) throws IOException {
    this.path = Files.createTempDirectory("berth-").resolve(name);
  }

  public Path path() {
    return path;
  }

  @Override
  public void close() throws IOException {
    Files.deleteIfExists(path);
    Files.deleteIfExists(path.getParent());
  }
}
