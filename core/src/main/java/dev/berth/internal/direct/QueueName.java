package dev.berth.internal.direct;

import dev.berth.spi.Shell;
import java.util.List;

/** Finds a machine's queue after its host name has changed, as a laptop's does with the network. */
public final class QueueName {
  private QueueName() {}

  /** Returns the name by which the work directory knows the machine. */
  public static String of(Shell shell) {
    return QueueScript.run(shell, "name", List.of()).get(0);
  }
}
