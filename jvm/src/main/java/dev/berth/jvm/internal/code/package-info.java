/** Turning a task into bytes, and finding the classes and variables that it needs. */
package dev.berth.jvm.internal.code;
