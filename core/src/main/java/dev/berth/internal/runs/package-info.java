/** Finding runs of every kind by their ids, and removing those that are over. */
@NullMarked
package dev.berth.internal.runs;

import org.jspecify.annotations.NullMarked;
