/** Watching jobs, deciding how they ended, cancelling them and waiting for them. */
@NullMarked
package dev.berth.internal.job;

import org.jspecify.annotations.NullMarked;
