package dev.berth.spi;

import dev.berth.JobState;
import java.util.OptionalInt;

/**
 * What a scheduler says of one job.
 *
 * @param jobName the job's name; empty in an event that does not give it
 * @param index its index within the array; 0 for a single job
 * @param schedulerId its own id
 * @param state a final state only if the scheduler will not run the job again; a job that is still
 *     being stopped, or is in a state unknown to this code, is {@code RUNNING}
 * @param reason why it waits, is held or ended, as a short phrase in plain words that keeps the
 *     scheduler's own. It may be empty. For a job that somebody cancelled, start it with {@code "by
 *     "}, as in {@code "by alice"}: Berth then reports that, where it would otherwise look for a
 *     failed dependency to blame.
 * @param node where it runs or ran: the node of the job script. It may be empty.
 * @param exitCode the job script's exit code, if it exited
 * @param stuck whether it cannot start unless somebody steps in: held for an error, or asking for
 *     what can never be granted. A hold by the user is not that.
 */
public record JobStatus(
    String jobName,
    int index,
    String schedulerId,
    JobState state,
    String reason,
    String node,
    OptionalInt exitCode,
    boolean stuck) {}
