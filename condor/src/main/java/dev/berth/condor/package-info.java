/** Writes HTCondor's submit files and command lines, and reads its output. */
@NullMarked
package dev.berth.condor;

import org.jspecify.annotations.NullMarked;
