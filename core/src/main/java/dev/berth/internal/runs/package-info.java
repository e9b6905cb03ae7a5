/** Finding runs of every kind by their ids, and removing those that are over. */
package dev.berth.internal.runs;
