/** Batch jobs: submitting them once, watching them, and telling how they ended. */
@NullMarked
package dev.berth.internal.job;

import org.jspecify.annotations.NullMarked;
