/** Allocations: the job that holds a node, and the bridge into it. */
package dev.berth.internal.allocation;
