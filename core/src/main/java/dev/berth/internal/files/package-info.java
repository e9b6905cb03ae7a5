/** Transfers, snapshots of projects, and the account of the space that Berth takes. */
@NullMarked
package dev.berth.internal.files;

import org.jspecify.annotations.NullMarked;
