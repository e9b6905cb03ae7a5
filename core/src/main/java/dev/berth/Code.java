package dev.berth;

import java.util.Optional;

/** The snapshot of a {@link Project} that a run was submitted with. Immutable. */
public interface Code {
  /**
   * Returns the snapshot's absolute path on the cluster. {@link Storage#reclaim()} leaves it for as
   * long as the run is kept.
   */
  String remotePath();

  /** Returns the full hash of the git commit that was checked out, if there was one. */
  Optional<String> commit();

  /** Tells whether the project differed from that commit. Without a commit it is false. */
  boolean isDirty();
}
