package dev.berth.spi;

import dev.berth.Resources;
import java.time.Instant;
import java.util.Optional;

/**
 * One job, or one job of an array, as a scheduler needs to know it.
 *
 * @param jobName the name it was submitted under, which no other submission has
 * @param index its index within the array; 0 for a single job
 * @param schedulerId its own id; empty if the reply to the submit was lost and no query has shown
 *     the job yet
 * @param submissionDirectory the {@link Submission#directory()}
 * @param jobDirectory the folder that gets its {@code done} file
 * @param created when its run directory was made, by the client's clock, which may be off
 * @param resources what it asked for
 */
public record JobRef(
    String jobName,
    int index,
    Optional<String> schedulerId,
    String submissionDirectory,
    String jobDirectory,
    Instant created,
    Resources resources) {}
