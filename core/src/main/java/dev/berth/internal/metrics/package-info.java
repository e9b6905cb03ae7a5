/** Reads the lines that jobs append to {@code $BERTH_METRICS}, and shows them as tables and CSV. */
package dev.berth.internal.metrics;
