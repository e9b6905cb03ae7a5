package dev.berth.internal.json;

import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.berth.Project;
import dev.berth.internal.text.FolderNames;

/** A {@link Project} as a JSON tree. */
final class ProjectFormat {
  private ProjectFormat() {}

  static ObjectNode write(Project project) {
    ObjectNode json = JsonText.object().put("folder", FolderNames.write(project.folder()));
    project.links().forEach((name, remote) -> json.withObjectProperty("links").put(name, remote));
    project.kept().forEach(name -> json.withArrayProperty("kept").add(name));
    return json;
  }

  static Project read(JsonFields fields) {
    Project project = Project.at(FolderNames.read(fields.requiredText("folder")));
    project = fields.setEach(project, "links", Project::link);
    for (String name : fields.texts("kept")) {
      project = project.keep(name);
    }
    return project;
  }
}
