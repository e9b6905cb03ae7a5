/** The scheduler that runs jobs as plain processes on one machine. */
@NullMarked
package dev.berth.internal.direct;

import org.jspecify.annotations.NullMarked;
