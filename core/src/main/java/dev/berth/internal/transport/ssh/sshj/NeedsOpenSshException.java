package dev.berth.internal.transport.ssh.sshj;

/** sshj has met something that only the system's ssh can do, before troubling the user. */
public final class NeedsOpenSshException extends RuntimeException {
  private static final long serialVersionUID = 1;

  NeedsOpenSshException(String reason) {
    super(reason);
  }
}
