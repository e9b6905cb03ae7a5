package dev.berth.internal.transport.ssh.sshj;

/** The login needs the system's ssh. It is thrown only before the user has been prompted. */
public final class NeedsOpenSshException extends RuntimeException {
  private static final long serialVersionUID = 1;

  NeedsOpenSshException(String reason) {
    super(reason);
  }
}
