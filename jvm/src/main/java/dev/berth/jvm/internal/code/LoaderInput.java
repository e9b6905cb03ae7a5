package dev.berth.jvm.internal.code;

import java.io.IOException;
import java.io.InputStream;
import java.io.ObjectInputStream;
import java.io.ObjectStreamClass;
import java.lang.reflect.Modifier;
import java.lang.reflect.Proxy;
import java.util.List;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** Reads objects whose classes come from the first of some loaders that has them. */
public final class LoaderInput extends ObjectInputStream {
  private final List<ClassLoader> loaders;
  private @Nullable String missingClass;

  public LoaderInput(InputStream in, List<ClassLoader> loaders) throws IOException {
    super(in);
    this.loaders = loaders;
  }

  @Override
  protected Class<?> resolveClass(ObjectStreamClass type)
      throws IOException, ClassNotFoundException {
    for (ClassLoader loader : loaders) {
      try {
        return Class.forName(type.getName(), false, loader);
      } catch (ClassNotFoundException notHere) {
        // The next loader may have it, and the default knows the primitive types.
      }
    }
    try {
      return super.resolveClass(type);
    } catch (ClassNotFoundException nowhere) {
      throw missing(type.getName(), nowhere);
    }
  }

  @Override
  @SuppressWarnings("deprecation") // The default does the same, but with a loader of its choosing.
  protected Class<?> resolveProxyClass(String[] names) throws IOException, ClassNotFoundException {
    for (ClassLoader loader : loaders) {
      try {
        Class<?>[] interfaces = new Class<?>[names.length];
        ClassLoader definer = loader;
        for (int i = 0; i < names.length; i++) {
          interfaces[i] = Class.forName(names[i], false, loader);
          if (!Modifier.isPublic(interfaces[i].getModifiers())) {
            definer = interfaces[i].getClassLoader();
          }
        }
        return Proxy.getProxyClass(definer, interfaces);
      } catch (ClassNotFoundException notHere) {
        // The next loader may have them all.
      }
    }
    try {
      return super.resolveProxyClass(names);
    } catch (ClassNotFoundException nowhere) {
      throw missing(String.valueOf(nowhere.getMessage()), nowhere);
    }
  }

  /**
   * Returns the first class that was not found. Java reads on after that, and may then fail with
   * "cannot assign instance of SerializedLambda", which hides it.
   */
  public Optional<String> missingClass() {
    return Optional.ofNullable(missingClass);
  }

  private ClassNotFoundException missing(String name, ClassNotFoundException failure) {
    if (missingClass == null) {
      missingClass = name;
    }
    return failure;
  }
}
