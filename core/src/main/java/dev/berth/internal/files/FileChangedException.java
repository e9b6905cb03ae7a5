package dev.berth.internal.files;

import java.io.IOException;
import java.nio.file.Path;

/** A file on this machine is no longer what the scan found. */
final class FileChangedException extends IOException {
  private static final long serialVersionUID = 1;

  FileChangedException(Path file) {
    super(
        "%s keeps changing, so no whole version of it can be read. Stop the program that writes it, or leave it out."
            .formatted(file));
  }
}
