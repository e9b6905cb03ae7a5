package dev.berth.internal.rundir;

import dev.berth.Code;
import java.util.Optional;

/** A project's snapshot, as a run records it. */
public record Snapshot(String remotePath, Optional<String> commit, boolean isDirty)
    implements Code {
  @Override
  public String toString() {
    return remotePath
        + commit.map(id -> " (" + id + (isDirty ? ", with changes)" : ")")).orElse("");
  }
}
