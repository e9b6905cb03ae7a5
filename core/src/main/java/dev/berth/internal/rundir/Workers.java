package dev.berth.internal.rundir;

import dev.berth.Resources;

/**
 * The scheduler jobs that run a packed sweep's points.
 *
 * @param resources what each asks for, under the site's rules
 * @param round in a batch, how often its points have had workers before, which all died
 */
public record Workers(Resources resources, int count, int round) {}
