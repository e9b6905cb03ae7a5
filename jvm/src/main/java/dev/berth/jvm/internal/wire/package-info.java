/** What the client and the node send each other. */
package dev.berth.jvm.internal.wire;
