/** Sweeps: many jobs in one run directory, handed to the scheduler in batches as room allows. */
@NullMarked
package dev.berth.internal.sweep;

import org.jspecify.annotations.NullMarked;
