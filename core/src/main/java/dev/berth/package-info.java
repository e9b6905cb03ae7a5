/** Berth's API. Start at {@link dev.berth.Cluster} and {@link dev.berth.Berth}. */
@NullMarked
package dev.berth;

import org.jspecify.annotations.NullMarked;
