/** Wires the engine's parts into a cluster. */
@NullMarked
package dev.berth.internal;

import org.jspecify.annotations.NullMarked;
