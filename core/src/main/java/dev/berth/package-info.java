/**
 * Berth's API. Start at {@link dev.berth.Cluster} and {@link dev.berth.Berth}.
 *
 * <p>The interfaces here are for Berth to implement, and may gain methods in later releases. Only
 * {@link dev.berth.Prompter} and {@link dev.berth.ProgressListener} are yours to implement. No
 * argument may be null.
 */
@NullMarked
package dev.berth;

import org.jspecify.annotations.NullMarked;
