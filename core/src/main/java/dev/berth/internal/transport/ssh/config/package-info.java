/** What ssh_config says about a host, from {@code ssh -G} or from the built-in parser. */
package dev.berth.internal.transport.ssh.config;
