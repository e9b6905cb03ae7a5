/** Measuring the space that Berth takes, and removing old runs and caches. */
@NullMarked
package dev.berth.internal.storage;

import org.jspecify.annotations.NullMarked;
