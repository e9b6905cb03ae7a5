package dev.berth.testkit.strict;

import dev.berth.testkit.StrictCluster;
import java.lang.annotation.ElementType;
import java.lang.annotation.Inherited;
import java.lang.annotation.Retention;
import java.lang.annotation.RetentionPolicy;
import java.lang.annotation.Target;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.extension.BeforeAllCallback;
import org.junit.jupiter.api.extension.ExtendWith;
import org.junit.jupiter.api.extension.ExtensionContext;

/** Marks a test class that needs the {@link StrictCluster}, which starts before any timeout. */
@Inherited
@Retention(RetentionPolicy.RUNTIME)
@Target(ElementType.TYPE)
@Tag("strict")
@ExtendWith(OnStrictCluster.Start.class)
@interface OnStrictCluster {
  /** Boots the guest. */
  final class Start implements BeforeAllCallback {
    @Override
    public void beforeAll(ExtensionContext context) {
      StrictCluster.shared();
    }
  }
}
