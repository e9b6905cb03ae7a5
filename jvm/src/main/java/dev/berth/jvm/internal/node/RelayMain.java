package dev.berth.jvm.internal.node;

import java.io.FileDescriptor;
import java.io.FileInputStream;
import java.io.FileOutputStream;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.nio.file.Files;
import java.nio.file.Path;

/**
 * Joins its standard input and output to a worker's socket. It ends with the client's link, and the
 * worker does not. Its argument is the worker's folder.
 */
public final class RelayMain {
  private static final long PATIENCE_MILLIS = 600_000;
  private static final long PAUSE_MILLIS = 20;

  private RelayMain() {}

  public static void main(String[] arguments) throws IOException, InterruptedException {
    Path address = Path.of(arguments[0], WorkerMain.ADDRESS);
    for (long waited = 0;
        !Files.exists(address) && waited < PATIENCE_MILLIS;
        waited += PAUSE_MILLIS) {
      Thread.sleep(PAUSE_MILLIS);
    }
    LocalSocket worker = LocalSocket.connect(Path.of(Files.readString(address)));
    new Thread(() -> copy(new FileInputStream(FileDescriptor.in), worker.output())).start();
    copy(worker.input(), new FileOutputStream(FileDescriptor.out));
  }

  private static void copy(InputStream in, OutputStream out) {
    try {
      in.transferTo(out);
    } catch (IOException e) {
      System.err.println("berth: " + e);
    }
    Runtime.getRuntime().halt(0);
  }
}
