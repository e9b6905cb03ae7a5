/** What the code that asks on the terminal shares with the code that waits for the answer. */
@NullMarked
package dev.berth.internal.terminal;

import org.jspecify.annotations.NullMarked;
