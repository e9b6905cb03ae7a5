/** Prompts and progress on a terminal, also in JShell. */
@NullMarked
package dev.berth.internal.terminal;

import org.jspecify.annotations.NullMarked;
