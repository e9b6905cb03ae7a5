package dev.berth.testkit;

import java.lang.annotation.Documented;
import java.lang.annotation.ElementType;
import java.lang.annotation.Inherited;
import java.lang.annotation.Retention;
import java.lang.annotation.RetentionPolicy;
import java.lang.annotation.Target;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.parallel.ResourceLock;

/**
 * A {@link ClusterTest} that disturbs the whole cluster or needs it to itself: it uses {@link
 * Faults}, preempts, or counts free GPUs.
 *
 * <p>Such tests take turns on {@link TestCluster#disruptible()}, which a {@link TestCluster}
 * parameter gets, while the rest go on beside them. After each, its faults are undone and the
 * queues are emptied. They are also tagged {@code disruptive}.
 */
@Documented
@Inherited
@Retention(RetentionPolicy.RUNTIME)
@Target({ElementType.TYPE, ElementType.METHOD})
@ClusterTest
@Tag("disruptive")
@ResourceLock("dev.berth.testkit.disruptible")
public @interface Disruptive {}
