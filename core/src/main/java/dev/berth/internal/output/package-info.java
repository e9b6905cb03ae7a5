/** Reading and following the two output streams of a job or a command. */
package dev.berth.internal.output;
