package dev.berth.internal.json;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.berth.Project;
import java.net.URLEncoder;
import java.nio.file.InvalidPathException;
import java.nio.file.Path;
import java.util.regex.Pattern;

/** A {@link Project} as a JSON tree. */
final class ProjectFormat {
  private static final Pattern WINDOWS_PATH = Pattern.compile("(?s)([A-Za-z]:|\\\\)\\\\.*");

  private ProjectFormat() {}

  static ObjectNode write(Project project) {
    ObjectNode json = JsonText.object().put("folder", text(project.folder()));
    project.links().forEach((name, remote) -> json.withObjectProperty("links").put(name, remote));
    project.kept().forEach(name -> json.withArrayProperty("kept").add(name));
    return json;
  }

  static Project read(JsonFields fields) {
    String folder = fields.requiredText("folder");
    if (folder.isBlank() || folder.indexOf('\0') >= 0) {
      throw fields.bad("folder", "must be the path of a folder. Write \".\" for the current one.");
    }
    Project project = fields.setEach(Project.at(path(folder)), "links", Project::link);
    for (String name : fields.texts("kept")) {
      project = project.keep(name);
    }
    return project;
  }

  // Other systems take a whole Windows path for one name in the working directory.
  private static String text(Path folder) {
    String name = String.valueOf(folder.getFileName());
    return WINDOWS_PATH.matcher(name).matches() ? name : folder.toString();
  }

  // A spec from another system must still read. Its folder is then not found by a sync.
  private static Path path(String folder) {
    try {
      return Path.of(folder);
    } catch (InvalidPathException e) {
      return Path.of(URLEncoder.encode(folder, UTF_8).replace("*", "%2A"));
    }
  }
}
