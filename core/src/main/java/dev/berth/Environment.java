package dev.berth;

import java.util.ArrayList;
import java.util.List;

/**
 * Software that a command runs in: modules, a venv, a conda environment or a container. To write
 * another kind, implement {@code dev.berth.spi.Layer}, not this.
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
