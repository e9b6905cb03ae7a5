/** Threads, waits, deadlines, scripts and the reporter, which every part may use. */
package dev.berth.internal.util;
