/** One cluster's submit hosts and queues, and what all its parts share. */
package dev.berth.internal.cluster;
