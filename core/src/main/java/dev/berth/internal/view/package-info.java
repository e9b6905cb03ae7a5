/** Snapshots of the cluster that print as tables, and the checks behind doctor(). */
@NullMarked
package dev.berth.internal.view;

import org.jspecify.annotations.NullMarked;
