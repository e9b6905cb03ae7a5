package dev.berth;

import java.util.Optional;

/** The snapshot of a {@link Project} that a run was submitted with. Immutable. */
public interface Code {
  /** Returns the snapshot's absolute path on the cluster. */
  String remotePath();

  /** Returns the git commit that was checked out, if the project was in a repository. */
  Optional<String> commit();

  /** Tells whether the snapshot differs from that commit. Without a commit it is false. */
  boolean isDirty();
}
