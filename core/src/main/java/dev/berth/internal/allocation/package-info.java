/** Allocations: the job that holds a node, and the bridge into it. */
@NullMarked
package dev.berth.internal.allocation;

import org.jspecify.annotations.NullMarked;
