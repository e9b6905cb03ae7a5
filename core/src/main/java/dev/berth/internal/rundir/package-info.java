/** Run directories: the format in which jobs, sweeps and allocations are stored. */
@NullMarked
package dev.berth.internal.rundir;

import org.jspecify.annotations.NullMarked;
