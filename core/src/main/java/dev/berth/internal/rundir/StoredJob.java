package dev.berth.internal.rundir;

import dev.berth.JobSpec;

/**
 * What a job was submitted with.
 *
 * @param spec with only the names of its secrets
 * @param inputs the folder that got its {@code stdin} and {@code secrets}
 */
public record StoredJob(JobSpec spec, SyncedCode code, String inputs) {}
