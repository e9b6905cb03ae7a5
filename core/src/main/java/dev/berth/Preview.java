package dev.berth;

import java.util.Map;

/** The files that a submission would write. It prints each one under its name. */
public interface Preview {
  /** Returns each file's text, by its path under the work directory. Secrets are left out. */
  Map<String, String> files();
}
