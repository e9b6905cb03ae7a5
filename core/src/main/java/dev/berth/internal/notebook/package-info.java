/** Jupyter on an allocation's node. */
@NullMarked
package dev.berth.internal.notebook;

import org.jspecify.annotations.NullMarked;
