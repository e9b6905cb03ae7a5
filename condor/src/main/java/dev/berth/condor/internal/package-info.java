/** The HTCondor scheduler. Not part of the API. */
@NullMarked
package dev.berth.condor.internal;

import org.jspecify.annotations.NullMarked;
