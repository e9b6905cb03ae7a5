/** The programs that run on the node. They use nothing of Berth outside this module. */
package dev.berth.jvm.internal.node;
