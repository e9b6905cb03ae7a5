package dev.berth;

import java.util.ArrayList;
import java.util.List;

/**
 * Software that a command runs in: modules, a venv, a conda environment or a container. To write
 * another kind, implement the experimental {@code dev.berth.spi.Layer}, not this. The methods that
 * the built-in kinds have from {@code Layer} are experimental too.
 */
public interface Environment {
  /** Returns {@code inner} inside this one. */
  default Environment then(Environment inner) {
    List<Environment> all = new ArrayList<>(layers());
    all.addAll(inner.layers());
    return new NestedEnvironment(List.copyOf(all));
  }

  /** Returns the parts that this was composed of, outermost first. */
  default List<Environment> layers() {
    return List.of(this);
  }
}
