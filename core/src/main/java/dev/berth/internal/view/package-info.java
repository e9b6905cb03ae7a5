/** Snapshots of the cluster that print as tables, and the checks behind doctor(). */
package dev.berth.internal.view;
