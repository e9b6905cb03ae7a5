package dev.berth;

import static java.util.stream.Collectors.joining;

import java.util.List;

record NestedEnvironment(@Override List<Environment> layers) implements Environment {
  @Override
  public String toString() {
    return layers.stream().map(Object::toString).collect(joining(" then "));
  }
}
