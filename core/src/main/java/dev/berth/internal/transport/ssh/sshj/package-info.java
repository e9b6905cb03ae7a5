/** The SSH client that runs in this JVM, built on sshj. */
@NullMarked
package dev.berth.internal.transport.ssh.sshj;

import org.jspecify.annotations.NullMarked;
