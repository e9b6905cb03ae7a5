package dev.berth.spi;

import java.util.Map;

/**
 * How to hand a {@link Submission} to the scheduler.
 *
 * @param files the text of each file to put in the submission's directory, by name; those whose
 *     names end in {@code .sh} are made executable. {@code spec.json}, {@code submit.sh}, {@code
 *     wrapper.sh}, {@code command.sh}, {@code settings.sh}, {@code stdout} and {@code stderr} are
 *     Berth's own. Send the scheduler's own output for the job to files named {@code
 *     scheduler*.log} there: Berth shows their end if a job dies before its first line.
 * @param command bash that submits, run in that directory in a login session with no input
 */
public record SubmitPlan(Map<String, String> files, String command) {}
