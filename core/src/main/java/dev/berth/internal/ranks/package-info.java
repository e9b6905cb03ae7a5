/** Spreading a command over processes and nodes. */
package dev.berth.internal.ranks;
