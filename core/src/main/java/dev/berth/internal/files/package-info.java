/** Uploads, downloads and snapshots of projects. */
package dev.berth.internal.files;
