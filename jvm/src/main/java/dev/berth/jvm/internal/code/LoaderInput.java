package dev.berth.jvm.internal.code;

import java.io.IOException;
import java.io.InputStream;
import java.io.ObjectInputStream;
import java.io.ObjectStreamClass;
import java.util.List;

/** Reads objects whose classes come from the first of some loaders that has them. */
public final class LoaderInput extends ObjectInputStream {
  private final List<ClassLoader> loaders;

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
    return super.resolveClass(type);
  }
}
