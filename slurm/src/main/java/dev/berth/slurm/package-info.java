/** Writes Slurm's scripts and command lines, and reads its output. */
@NullMarked
package dev.berth.slurm;

import org.jspecify.annotations.NullMarked;
