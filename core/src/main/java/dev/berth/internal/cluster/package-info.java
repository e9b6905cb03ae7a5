/** One cluster's submit hosts and queues, and what all its parts share. */
@NullMarked
package dev.berth.internal.cluster;

import org.jspecify.annotations.NullMarked;
