package dev.berth.internal.files;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertTrue;

import dev.berth.Project;
import dev.berth.internal.rundir.Snapshot;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Optional;
import org.junit.jupiter.api.Test;

class ProjectCommitTest extends LocalFilesFixture {
  @Test
  void hasNoCommitOutsideARepositoryOrBeforeTheFirst() throws Exception {
    put(project, "train.py", "");
    assertEquals(Optional.empty(), snapshot(project).commit());
    run(project, "git", "init", "-q");
    Snapshot snapshot = snapshot(project);
    assertEquals(new Snapshot(snapshot.remotePath(), Optional.empty(), false), snapshot);
    assertTrue(news.isEmpty(), news::toString);
  }

  @Test
  void aRepositoryThatGitRefusesStillSyncs() throws Exception {
    put(project, ".git", "gitdir: gone");
    assertEquals(Optional.empty(), snapshot(project).commit());
    assertTrue(news.toString().contains("so runs record no commit"), news::toString);
  }

  @Test
  void onlyWhatIsSentMakesASnapshotDirty() throws Exception {
    Path inner = project.resolve("sub földer");
    put(project, ".gitignore", "*.log\n");
    put(project, "outside", "");
    put(inner, "train.py", "1");
    put(inner, "results/table", "1");
    String commit = commit();
    put(project, "outside", "edited");
    put(inner, "results/table", "downloaded");
    put(inner, "results/new", "downloaded");
    put(inner, "logs/a.log", "");
    put(inner, "__pycache__/train.pyc", "");
    put(inner, ".venv/pyvenv.cfg", "");
    assertEquals(Optional.of(commit), snapshot(inner).commit());
    assertFalse(snapshot(inner).isDirty());
    assertTrue(snapshot(project).isDirty());

    Path untracked = put(inner, "new/ä.py", "");
    assertTrue(snapshot(inner).isDirty());
    Files.delete(untracked);
    put(inner, "train.py", "2");
    assertTrue(snapshot(inner).isDirty());
    Files.delete(inner.resolve("train.py"));
    assertTrue(snapshot(inner).isDirty());
    put(inner, "train.py", "1");
    assertFalse(snapshot(inner).isDirty());
  }

  @Test
  void aProjectThatTheRepositoryDoesNotTrackIsDirty() throws Exception {
    put(project, ".gitignore", "ignored\n");
    commit();
    assertTrue(snapshot(put(project, "ignored/deep/a", "").getParent()).isDirty());
    assertTrue(snapshot(put(project, "untracked/deep/a", "").getParent()).isDirty());
  }

  @Test
  void aTrackedFolderIsSentEvenIfItLooksLikeAnEnvironment() throws Exception {
    put(project, "fixture/pyvenv.cfg", "");
    commit();
    assertTrue(Files.exists(Path.of(snapshot(project).remotePath(), "fixture/pyvenv.cfg")));
  }

  private String commit() throws Exception {
    String line = "git init -q && git add . && git -c user.name=a -c user.email=a@b commit -qm a";
    return run(project, "sh", "-c", line + " && git rev-parse HEAD").strip();
  }

  private Snapshot snapshot(Path folder) {
    return ((LinkFiles) files).snapshot(Project.at(folder).keep("results"));
  }
}
