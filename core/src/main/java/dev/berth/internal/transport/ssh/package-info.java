/** Logins over SSH: through sshj in this JVM, or through the system's {@code ssh}. */
package dev.berth.internal.transport.ssh;
