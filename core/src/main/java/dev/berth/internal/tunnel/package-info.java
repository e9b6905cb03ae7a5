/** Forwarding local ports to an allocation's node. */
@NullMarked
package dev.berth.internal.tunnel;

import org.jspecify.annotations.NullMarked;
