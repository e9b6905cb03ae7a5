package dev.berth.spi;

import dev.berth.Check;

/** One finding for {@code Cluster.doctor()}. */
public record CheckRow(String name, Check.Status status, String detail, String mend)
    implements Check {

  /** Returns a check that passed. */
  public static CheckRow ok(String name, String detail) {
    return new CheckRow(name, Status.OK, detail, "");
  }

  /** Returns a finding that does not stop jobs. */
  public static CheckRow warning(String name, String detail, String mend) {
    return new CheckRow(name, Status.WARNING, detail, mend);
  }

  /** Returns a finding that stops jobs. */
  public static CheckRow failed(String name, String detail, String mend) {
    return new CheckRow(name, Status.FAILED, detail, mend);
  }

  @Override
  public String toString() {
    return (name + ": " + status + ". " + detail + " " + mend).strip();
  }
}
