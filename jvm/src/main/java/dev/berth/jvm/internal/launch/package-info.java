/** Finding or bringing Java, sending the code, and the command line that joins them. */
package dev.berth.jvm.internal.launch;
