/** The benchmark behind {@code scripts/bench}. */
@NullMarked
package dev.berth.examples.bench;

import org.jspecify.annotations.NullMarked;
