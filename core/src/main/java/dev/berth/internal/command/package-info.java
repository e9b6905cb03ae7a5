/** Running a command, on the login node or in an allocation. */
package dev.berth.internal.command;
