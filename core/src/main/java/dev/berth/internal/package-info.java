/** Wires the engine's parts into a cluster. */
package dev.berth.internal;
