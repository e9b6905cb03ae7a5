/** The client's side of a pool. */
package dev.berth.jvm.internal.pool;
