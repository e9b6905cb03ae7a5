/** What both SSH clients need for a login: keys, known hosts, prompts and error messages. */
package dev.berth.internal.transport.ssh.auth;
