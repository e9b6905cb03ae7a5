/** Handing a job to the scheduler exactly once. */
@NullMarked
package dev.berth.internal.submit;

import org.jspecify.annotations.NullMarked;
