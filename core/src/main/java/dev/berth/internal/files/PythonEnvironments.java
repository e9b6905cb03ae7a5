package dev.berth.internal.files;

import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** Recognizes the folder of a venv or a conda environment. */
public final class PythonEnvironments {
  private static final String VENV_FILE = "pyvenv.cfg";
  private static final String CONDA_FOLDER = "conda-meta";
  private static final Pattern MARK =
      Pattern.compile("(?s)(.*?)/(?:" + Pattern.quote(VENV_FILE) + "|" + CONDA_FOLDER + "/.*)");

  private PythonEnvironments() {}

  public static boolean isOne(Path folder) {
    return Files.isRegularFile(folder.resolve(VENV_FILE))
        || Files.isDirectory(folder.resolve(CONDA_FOLDER));
  }

  /** Returns the folder that a file of this name shows to be an environment, if it does. */
  static Optional<String> markedBy(String file) {
    Matcher mark = MARK.matcher(file);
    return mark.matches() ? Optional.of(mark.group(1)) : Optional.empty();
  }
}
