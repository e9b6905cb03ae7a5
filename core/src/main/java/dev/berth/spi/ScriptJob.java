package dev.berth.spi;

/**
 * One of the jobs that a user's own script made.
 *
 * @param index its {@link JobStatus#index()}
 * @param schedulerId its own id
 * @param stdout the absolute path of its standard output; empty if it has none
 * @param stderr the same for standard error; empty also if it goes to standard output's file
 */
public record ScriptJob(int index, String schedulerId, String stdout, String stderr) {}
