/** Uploads, downloads and snapshots of projects. */
@NullMarked
package dev.berth.internal.files;

import org.jspecify.annotations.NullMarked;
