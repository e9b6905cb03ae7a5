package dev.berth.testkit;

import java.lang.annotation.Documented;
import java.lang.annotation.ElementType;
import java.lang.annotation.Inherited;
import java.lang.annotation.Retention;
import java.lang.annotation.RetentionPolicy;
import java.lang.annotation.Target;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.extension.ExtendWith;

/**
 * Marks a test class or method that needs the container cluster, and tags it {@code cluster}.
 *
 * <p>A parameter of type {@link TestCluster} gets {@link TestCluster#shared()}, which is started
 * before the test's timeout begins. With no Docker engine the test is skipped, or fails if {@code
 * CI} is {@code true}.
 */
@Documented
@Inherited
@Retention(RetentionPolicy.RUNTIME)
@Target({ElementType.TYPE, ElementType.METHOD})
@Tag("cluster")
@ExtendWith(ClusterExtension.class)
public @interface ClusterTest {}
