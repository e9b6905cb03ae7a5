/** Runs commands in Apptainer containers. */
@NullMarked
package dev.berth.apptainer;

import org.jspecify.annotations.NullMarked;
