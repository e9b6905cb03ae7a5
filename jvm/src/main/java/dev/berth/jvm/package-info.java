/**
 * Runs Java on a cluster. Start at {@link dev.berth.jvm.Jvm}.
 *
 * <p>{@link dev.berth.jvm.Call} and {@link dev.berth.jvm.Pool} are for Berth to implement, and may
 * gain methods in later releases.
 */
@NullMarked
package dev.berth.jvm;

import org.jspecify.annotations.NullMarked;
