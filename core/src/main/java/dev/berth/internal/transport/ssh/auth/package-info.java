/** What both SSH clients need for a login: keys, known hosts, prompts and error messages. */
@NullMarked
package dev.berth.internal.transport.ssh.auth;

import org.jspecify.annotations.NullMarked;
