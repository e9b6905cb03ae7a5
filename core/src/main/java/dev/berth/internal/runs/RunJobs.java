package dev.berth.internal.runs;

import dev.berth.internal.job.JobTracker;
import dev.berth.internal.rundir.RunSpec;
import java.util.List;

/**
 * A run with its jobs, which serve to tell states, and not to find logs or outputs.
 *
 * @param all its jobs, with those that a retry has followed; none for a script that has no list
 * @param latest its jobs without those
 */
record RunJobs(RunSpec spec, List<JobTracker> all, List<JobTracker> latest) {}
