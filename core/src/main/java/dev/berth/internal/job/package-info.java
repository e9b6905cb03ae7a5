/** Watching jobs, deciding how they ended, cancelling them and waiting for them. */
package dev.berth.internal.job;
