/** Handing a job to the scheduler exactly once. */
package dev.berth.internal.submit;
