/** Reading and following the two output streams of a job or a command. */
@NullMarked
package dev.berth.internal.output;

import org.jspecify.annotations.NullMarked;
