/** The SSH client that runs the system's {@code ssh} and shares one login through a master. */
package dev.berth.internal.transport.ssh.openssh;
