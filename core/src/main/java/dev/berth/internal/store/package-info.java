/** What Berth keeps on the cluster: run directories, their scripts, markers and logs. */
@NullMarked
package dev.berth.internal.store;

import org.jspecify.annotations.NullMarked;
