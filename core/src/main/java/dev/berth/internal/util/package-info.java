/** Threads, waits, deadlines, scripts and the reporter, which every part may use. */
@NullMarked
package dev.berth.internal.util;

import org.jspecify.annotations.NullMarked;
