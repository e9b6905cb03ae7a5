package dev.berth.internal.transport.ssh;

/** sshj has met something that only the system's ssh can do, before troubling the user. */
final class NeedsOpenSsh extends RuntimeException {
  private static final long serialVersionUID = 1;

  NeedsOpenSsh(String reason) {
    super(reason);
  }
}
