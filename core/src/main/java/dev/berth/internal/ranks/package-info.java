/** Spreading a command over processes and nodes. */
@NullMarked
package dev.berth.internal.ranks;

import org.jspecify.annotations.NullMarked;
