/** An SSH host that leads into an allocation, for editors and terminals. */
package dev.berth.internal.access;
