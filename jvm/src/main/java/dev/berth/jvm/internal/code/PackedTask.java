package dev.berth.jvm.internal.code;

import java.util.List;

/**
 * A task as it travels.
 *
 * @param bytes the task and the JShell variables that it uses, as they were when it was packed
 * @param loaders where this JVM finds the classes of its result
 */
@SuppressWarnings("ArrayRecordComponent") // Nothing compares or prints it.
public record PackedTask(LocalCode code, byte[] bytes, List<ClassLoader> loaders) {}
