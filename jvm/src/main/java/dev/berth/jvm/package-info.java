/** Runs Java on a cluster. Start at {@link dev.berth.jvm.Jvm}. */
package dev.berth.jvm;
