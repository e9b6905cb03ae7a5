/** Sampling a job's GPUs, and the table and advice that {@code usage()} makes of the samples. */
package dev.berth.internal.gpu;
