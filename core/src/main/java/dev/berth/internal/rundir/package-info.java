/** Run directories: the format in which jobs, sweeps and allocations are stored. */
package dev.berth.internal.rundir;
