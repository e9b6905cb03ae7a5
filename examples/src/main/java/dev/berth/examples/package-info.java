/** Programs to copy, and the benchmark. */
@NullMarked
package dev.berth.examples;

import org.jspecify.annotations.NullMarked;
