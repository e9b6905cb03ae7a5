/** The SSH client that runs in this JVM, built on sshj. */
package dev.berth.internal.transport.ssh.sshj;
