/** Forwarding local ports to an allocation's node. */
package dev.berth.internal.tunnel;
