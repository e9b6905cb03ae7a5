/** Logins over SSH: through sshj in this JVM, or through the system's {@code ssh}. */
@NullMarked
package dev.berth.internal.transport.ssh;

import org.jspecify.annotations.NullMarked;
