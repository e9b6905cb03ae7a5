/** Measuring the space that Berth takes, and removing old runs and caches. */
package dev.berth.internal.storage;
