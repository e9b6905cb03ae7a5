/** The Slurm scheduler. Not part of the API. */
@NullMarked
package dev.berth.slurm.internal;

import org.jspecify.annotations.NullMarked;
