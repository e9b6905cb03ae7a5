/** How a shell is reached, and the framed sessions that run in it. */
@NullMarked
package dev.berth.internal.transport;

import org.jspecify.annotations.NullMarked;
