package dev.berth.jvm;

import java.io.Serializable;
import java.util.concurrent.Callable;
import org.jspecify.annotations.Nullable;

/**
 * Work for another JVM: a lambda, a method reference or an object. What it captures and what it
 * returns must be serializable.
 */
@FunctionalInterface
public interface Task<T extends @Nullable Object> extends Callable<T>, Serializable {}
