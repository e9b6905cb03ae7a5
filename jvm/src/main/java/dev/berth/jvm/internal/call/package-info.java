/** A task as a batch job. */
package dev.berth.jvm.internal.call;
