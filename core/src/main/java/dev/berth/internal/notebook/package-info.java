/** Jupyter on an allocation's node. */
package dev.berth.internal.notebook;
