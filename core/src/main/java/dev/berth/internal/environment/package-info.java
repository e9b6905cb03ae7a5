/** Building environments, and the bash that enters one and starts a command. */
package dev.berth.internal.environment;
