package dev.berth.jvm.internal.node;

import dev.berth.jvm.internal.wire.Mailbox;
import dev.berth.jvm.internal.wire.Message;
import dev.berth.jvm.internal.wire.Message.Kind;
import java.io.BufferedInputStream;
import java.io.BufferedOutputStream;
import java.io.DataInputStream;
import java.io.DataOutputStream;
import java.io.EOFException;
import java.io.FileOutputStream;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.IdentityHashMap;
import java.util.List;
import java.util.function.Consumer;

/**
 * Appends the answers that do not reach the client to a file on the shared disk. A client that
 * comes back after the worker has gone reads them there.
 */
public final class SavedResults {
  public static final String FILE = "undelivered";

  private static final int PATIENCE = 2;
  private static final int SAVED = -1;

  private final Path file;
  private final Mailbox mailbox;

  /** For each undelivered message, how many looks have found it so, or {@link #SAVED}. */
  private IdentityHashMap<Message, Integer> looks = new IdentityHashMap<>();

  private boolean hasFailed;

  SavedResults(Path folder, Mailbox mailbox) {
    this.file = folder.resolve(FILE);
    this.mailbox = mailbox;
  }

  /** Passes on the endings of tasks that are in a copy of the file. */
  public static void read(Path copy, Consumer<Message> handler) throws IOException {
    try (DataInputStream in =
        new DataInputStream(new BufferedInputStream(Files.newInputStream(copy)))) {
      while (true) {
        Message message = Message.readFrom(in);
        if (message.kind() == Kind.RESULT || message.kind() == Kind.CRASHED) {
          handler.accept(message);
        }
      }
    } catch (EOFException end) {
      // The last answer may have been written in part, and then its task runs again.
    }
  }

  /** Saves what earlier calls have also found undelivered. */
  void saveOverdue() {
    save(PATIENCE);
  }

  void saveAll() {
    save(0);
  }

  private synchronized void save(int patience) {
    IdentityHashMap<Message, Integer> next = new IdentityHashMap<>();
    List<Message> due = new ArrayList<>();
    for (Message message : mailbox.undelivered()) {
      int count = looks.getOrDefault(message, 0);
      if (count >= patience) {
        due.add(message);
      }
      next.put(message, count == SAVED || count >= patience ? SAVED : count + 1);
    }
    looks = next;
    // Nothing may follow a message that was written in part.
    if (due.isEmpty() || hasFailed) {
      return;
    }
    try (DataOutputStream out =
        new DataOutputStream(new BufferedOutputStream(new FileOutputStream(file.toFile(), true)))) {
      for (Message message : due) {
        message.writeTo(out);
      }
    } catch (IOException e) {
      hasFailed = true;
      System.err.println("berth: results cannot be saved, so their tasks may run again: " + e);
    }
  }
}
