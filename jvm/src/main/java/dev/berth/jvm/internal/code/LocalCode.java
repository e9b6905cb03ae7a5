package dev.berth.jvm.internal.code;

import java.nio.file.Path;
import java.util.List;

/**
 * The code that a task needs, as this machine has it.
 *
 * @param classPath jars and folders, in the order in which classes are sought
 * @param modulePath the jars and folders of the modules
 * @param modules the names of those modules
 * @param loose the classes that are in none of these
 * @param javaVersion the oldest Java that runs it, such as 17
 */
public record LocalCode(
    List<Path> classPath,
    List<Path> modulePath,
    List<String> modules,
    LooseClasses loose,
    int javaVersion) {}
