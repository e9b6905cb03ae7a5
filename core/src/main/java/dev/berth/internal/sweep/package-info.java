/** Sweeps: many jobs in one run directory, handed to the scheduler in batches as room allows. */
package dev.berth.internal.sweep;
