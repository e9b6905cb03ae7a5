package dev.berth.env;

import dev.berth.spi.RecipeFiles;
import java.nio.file.Path;
import java.util.List;

/**
 * What a requirements file, an {@code environment.yml} or a {@code pyproject.toml} comes to.
 *
 * @param folders the local packages, as absolute paths, in the order that the files number them
 */
record RequirementFiles(RecipeFiles files, List<Path> folders) {}
