/** Allocations, as holder and bridge, and the commands that run in them or on the login node. */
@NullMarked
package dev.berth.internal.allocation;

import org.jspecify.annotations.NullMarked;
