/** Running a command, on the login node or in an allocation. */
@NullMarked
package dev.berth.internal.command;

import org.jspecify.annotations.NullMarked;
