/** The scheduler that runs jobs as plain processes on one machine. */
package dev.berth.internal.direct;
