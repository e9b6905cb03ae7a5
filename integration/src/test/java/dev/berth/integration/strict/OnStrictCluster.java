package dev.berth.integration.strict;

import dev.berth.testkit.StrictCluster;
import java.lang.annotation.ElementType;
import java.lang.annotation.Inherited;
import java.lang.annotation.Retention;
import java.lang.annotation.RetentionPolicy;
import java.lang.annotation.Target;
import org.jspecify.annotations.Nullable;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.extension.BeforeAllCallback;
import org.junit.jupiter.api.extension.ExtendWith;
import org.junit.jupiter.api.extension.ExtensionContext;
import org.junit.jupiter.api.extension.TestWatcher;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Marks a test class that needs the {@link StrictCluster}, which starts before any timeout. */
@Inherited
@Retention(RetentionPolicy.RUNTIME)
@Target(ElementType.TYPE)
@Tag("strict")
@ExtendWith(OnStrictCluster.Guest.class)
@interface OnStrictCluster {
  /** Boots the guest, and names each test as it ends, since a class can take half an hour. */
  final class Guest implements BeforeAllCallback, TestWatcher {
    private static final Logger LOG = LoggerFactory.getLogger(OnStrictCluster.class);

    @Override
    public void beforeAll(ExtensionContext context) {
      StrictCluster.shared();
    }

    @Override
    public void testSuccessful(ExtensionContext context) {
      LOG.warn("Passed: {}", context.getDisplayName());
    }

    @Override
    public void testFailed(ExtensionContext context, @Nullable Throwable cause) {
      LOG.warn("Failed: {}", context.getDisplayName(), cause);
    }
  }
}
