package dev.berth.jvm.internal.wire;

import java.io.DataInputStream;
import java.io.DataOutputStream;
import java.io.IOException;
import java.util.List;

/** What a pool, its workers and their slots tell each other. All run the same version of Berth. */
@SuppressWarnings("ArrayRecordComponent") // Nothing compares or prints it.
public record Message(Kind kind, long id, byte[] body) {
  private static final List<Kind> KINDS = List.of(Kind.values());

  /** The id is a task's, unless the kind says otherwise. */
  public enum Kind {
    /** The worker takes tasks. The id is its number of slots. */
    READY,
    /** A {@link SlotSetup}, with a number for an id. */
    CODE,
    /** The tasks that follow have the code of this number. */
    USE,
    TASK,
    /** Drop the task if it has not started. */
    CANCEL,
    /** Stop the task, also if it runs. */
    INTERRUPT,
    /** An {@link Outcome}. */
    RESULT,
    /** The task ended its JVM. The body is the exit code, as text. */
    CRASHED,
    /** The task has not started, and the worker gives it back. */
    RETURNED,
    /** Carries nothing but an acknowledgement. */
    ACK
  }

  public Message(Kind kind, long id) {
    this(kind, id, new byte[0]);
  }

  public void writeTo(DataOutputStream out) throws IOException {
    out.writeByte(KINDS.indexOf(kind));
    out.writeLong(id);
    out.writeInt(body.length);
    out.write(body);
  }

  public static Message readFrom(DataInputStream in) throws IOException {
    int kind = in.readUnsignedByte();
    long id = in.readLong();
    int length = in.readInt();
    if (kind >= KINDS.size() || length < 0) {
      throw new IOException("a message is damaged");
    }
    byte[] body = new byte[length];
    in.readFully(body);
    return new Message(KINDS.get(kind), id, body);
  }
}
