/** A real Slurm and HTCondor cluster in containers, for tests. */
@NullMarked
package dev.berth.testkit;

import org.jspecify.annotations.NullMarked;
