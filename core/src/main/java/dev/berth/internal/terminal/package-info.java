/** Prompts and progress on a terminal, also in JShell. */
package dev.berth.internal.terminal;
