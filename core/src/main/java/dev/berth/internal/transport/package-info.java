/** How a shell is reached, and the framed sessions that run in it. */
package dev.berth.internal.transport;
