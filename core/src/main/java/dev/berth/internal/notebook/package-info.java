/** Tunnels to an allocation's node, and Jupyter behind one. */
@NullMarked
package dev.berth.internal.notebook;

import org.jspecify.annotations.NullMarked;
