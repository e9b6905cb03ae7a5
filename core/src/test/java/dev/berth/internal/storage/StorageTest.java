package dev.berth.internal.storage;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertTrue;

import dev.berth.Profile;
import dev.berth.Storage;
import dev.berth.StorageArea;
import dev.berth.internal.files.LocalFilesFixture;
import dev.berth.spi.Sh;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.FileTime;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.OptionalLong;
import java.util.Set;
import org.junit.jupiter.api.Test;

class StorageTest extends LocalFilesFixture implements StorageCleaner.RunSource {
  private static final String HASH = "-0123456789abcdef";

  private final List<String> ended = new ArrayList<>();
  private boolean forgotten;

  @Override
  public List<String> endedRuns() {
    return ended;
  }

  @Override
  public List<String> prune(Duration age) {
    return List.of("old");
  }

  @Override
  public void forgetEnvironments() {
    forgotten = true;
  }

  @Test
  void measuresBerthsFoldersAndNoWholeTree() throws Exception {
    put(work(), "envs/venv" + HASH + "/lib", noise(1 << 20));
    put(remote, "pip/wheel", noise(1 << 16));
    Storage storage =
        storage(
            Profile.local()
                .with("scratch", remote.toString())
                .with("caches.PIP_CACHE_DIR", "$SCRATCH/pip")
                .with("caches.TORCH_HOME", "$SCRATCH/absent")
                .with("caches.TMPDIR", "$SCRATCH"));
    assertEquals(
        List.of("home", "scratch", "runs", "code", "environments", "images", "PIP_CACHE_DIR"),
        storage.areas().stream().map(StorageArea::name).toList());
    assertTrue(storage.area("scratch").orElseThrow().freeBytes().orElseThrow() > 0);
    assertEquals(1, storage.area("environments").orElseThrow().usedBytes().orElseThrow() >> 20);
    assertTrue(
        storage.toString().matches("(?s)\nAREA +USED +QUOTA +FREE +PATH\n.*\nruns +0B +- +- +/.*"),
        storage.toString());
  }

  @Test
  void aToolThatHangsCostsOnlyItsOwnFigure() throws Exception {
    tool("diskusage_report", "sleep 600");
    tool("lfs", "printf '%s\\n 2048* 1024 4096 6d 3 0 0 -\\n' \"$5\"");
    List<StorageArea> areas =
        DiskUsage.take(
            connect(Profile.local().with("path", List.of(temp + "/bin"))), Duration.ofSeconds(5));
    assertEquals(OptionalLong.of(2 << 20), areas.get(0).usedBytes());
    assertEquals(OptionalLong.of(1 << 20), areas.get(0).quotaBytes());
    assertEquals(OptionalLong.of(0), areas.get(0).freeBytes());
  }

  @Test
  void readsEachToolsQuota() {
    String quota =
        """
        Disk quotas for user me (uid 1000):
             Filesystem  blocks   quota   limit   grace   files   quota   limit   grace
        nas:/export/home2       1       2       3               1       0       0
        nas:/export/home/    9000*   8000   10000   6days      12       0       0
              /dev/sdb1       5       0      70               1       0       0
        """;
    assertEquals(kib(9000, 8000), Quota.fromQuota(quota, "nas:/export/home"));
    assertEquals(kib(5, 70), Quota.fromQuota(quota, "/dev/sdb1"));
    assertEquals(Optional.empty(), Quota.fromQuota(quota, "/dev/sdb"));
    assertEquals(
        kib(44, 0),
        Quota.fromLustre(
            "    /scratch    [44]       0       0       -      11       0       0       -"));
    assertEquals(
        Optional.empty(), Quota.fromLustre("lfs: /home is not on a mounted Lustre filesystem"));

    String report =
        """
                       Description                Space         # of files
                   /home (user me)        19GiB/  25GiB         206K/ 250K
                /scratch (user me)            4000/20T             1/1000k
          /project (group def-lab)         0  B/ 1000GB          1 / 500K
        """;
    assertEquals(kib(19 << 20, 25 << 20), Quota.fromDiskUsageReport(report, "home"));
    assertEquals(
        Optional.of(new Quota(4000, 20_000_000_000_000L)),
        Quota.fromDiskUsageReport(report, "scratch"));
    assertEquals(Optional.empty(), Quota.fromDiskUsageReport(report, "work"));
  }

  @Test
  void freesEveryStoredCopyThatNoRunNamesAndStoresItAgain() throws Exception {
    put(project, "used/A.class", "a");
    put(project, "idle/B.class", "b");
    List<Path> paths =
        List.of(
            put(project, "used.jar", "1"),
            project.resolve("used"),
            put(project, "idle.jar", noise(1 << 20)),
            project.resolve("idle"));
    List<String> copies = files.store(paths, path -> true);
    putRun("key-1", "job", "command.sh", "java -cp " + copies.get(0) + ":" + copies.get(1));
    Storage storage = storage(Profile.local());
    assertEquals(1, storage.area("code").orElseThrow().usedBytes().orElseThrow() >> 20);

    assertEquals(
        Set.of(Path.of(copies.get(2)).getParent().toString(), copies.get(3)),
        Set.copyOf(storage.reclaim()));
    assertEquals(List.of(true, true, false, false), copies.stream().map(files::exists).toList());
    List<String> again = files.store(paths, path -> true);
    assertEquals(copies.subList(0, 3), again.subList(0, 3));
    assertTrue(files.exists(again.get(2)) && files.exists(again.get(3) + "/B.class"));

    ended.add("key-1");
    assertEquals(2, storage.reclaim().size());
    assertEquals(List.of(true, true, false, false), again.stream().map(files::exists).toList());

    Files.move(work().resolve("runs/key-1"), temp.resolve("pruned"));
    assertEquals(2, storage.reclaim().size());
    assertEquals(List.of(), names(work().resolve("code/files.stored")));
  }

  @Test
  void freesTheLayersThatNoLiveRunNames() throws Exception {
    for (String name : List.of("job", "point", "ended", "building", "dead")) {
      put(work(), "envs/" + name + HASH + "/1/prefix/lib", "");
    }
    put(work(), "images/image" + HASH + "/1/prefix/bin/sh", "");
    Files.setAttribute(work().resolve("images/image" + HASH + "/1/prefix/bin"), "unix:mode", 0500);
    put(work(), "envs/.scripts/venv" + HASH + ".sh", "");
    put(work(), "envs/my-own-env/lib", "");
    put(work(), "envs/building" + HASH + ".lock", "");
    Files.setLastModifiedTime(
        put(work(), "envs/dead" + HASH + ".lock", ""), FileTime.fromMillis(0));
    putRun("key-1", "job", "command.sh", Sh.quote(work() + "/envs/job" + HASH + "/x y"));
    putRun("key-2", "sweep", "commands/0.sh", work() + "/envs/point" + HASH);
    putRun("key-3", "job", "command.sh", work() + "/envs/ended" + HASH);
    putRun("key-4", "allocation", "command.sh", "hold");
    ended.add("key-3");
    Storage storage = storage(Profile.local());
    assertEquals(List.of(), storage.reclaim());
    assertTrue(news.get(0).message().contains("key-4 may use any"));

    ended.add("key-4");
    assertEquals(
        Set.of(
            work() + "/runs/old",
            work() + "/envs/ended" + HASH,
            work() + "/envs/dead" + HASH,
            work() + "/images/image" + HASH),
        Set.copyOf(storage.reclaim(Duration.ZERO)));
    assertEquals(
        List.of(
            ".scripts",
            "building" + HASH,
            "building" + HASH + ".lock",
            "job" + HASH,
            "my-own-env",
            "point" + HASH),
        names(work().resolve("envs")));
    assertEquals(List.of(), names(work().resolve("images")));
    assertTrue(forgotten);
  }

  @Test
  void aJobThatIsSubmittedDuringTheCallKeepsItsLayer() throws Exception {
    put(work(), "envs/first" + HASH + "/1/prefix/lib", "");
    put(work(), "envs/second" + HASH + "/1/prefix/lib", "");
    putRun("soon", "job", "command.sh", work() + "/envs/second" + HASH);
    String runs = Sh.quote(work() + "/runs");
    tool("mv", "mv %s/soon %1$s/key-1 2>/dev/null; exec mv \"$@\"".formatted(runs));

    assertEquals(
        List.of(work() + "/envs/first" + HASH),
        storage(Profile.local().with("path", temp + "/bin")).reclaim());
  }

  @Test
  void aLiveJobThatHasLostItsCommandMayUseAnyLayer() throws Exception {
    put(work(), "envs/venv" + HASH + "/1/prefix/lib", "");
    putRun("key-1", "job", "stdout", "");
    assertEquals(List.of(), storage(Profile.local()).reclaim());
  }

  @Test
  void keepsAFreedLayersFilesForAWeek() throws Exception {
    for (String file : List.of("inputs", "files/requirements.txt", "1/prefix/lib")) {
      put(work(), "envs/venv" + HASH + "/" + file, "");
    }
    Path kept = work().resolve("envs/.scripts/freed/venv" + HASH);
    Storage storage = storage(Profile.local());
    storage.reclaim();
    assertEquals(List.of(), storage.reclaim());
    assertEquals(List.of("files", "inputs"), names(kept));

    Files.setLastModifiedTime(kept, FileTime.fromMillis(0));
    storage.reclaim();
    assertFalse(Files.exists(kept));
  }

  @Test
  void freesOnlySnapshotsThatAreOldUnusedAndUntouched() throws Exception {
    fillProject();
    List<Path> snapshots = new ArrayList<>();
    for (int version = 0; version < 5; version++) {
      put(project, "version", "" + version);
      snapshots.add(Path.of(files.sync(project).remotePath()));
    }
    put(snapshots.get(0), "deep/__pycache__/a.pyc", "");
    put(snapshots.get(1), "empty/result", "");
    put(snapshots.get(2), "version", "edited");
    putRun("key-1", "job", "command.sh", "cd " + Sh.quote(snapshots.get(3).toString()));
    put(work(), "code/my-own/file", "");

    assertEquals(List.of(snapshots.get(0).toString()), storage(Profile.local()).reclaim());
    assertEquals(snapshots.subList(1, 5), snapshots.stream().filter(Files::exists).toList());
    assertEquals(5, names(snapshots.get(0).getParent()).size());
    assertTrue(Files.exists(work().resolve("code/my-own/file")));
    assertEquals(List.of(), files.sync(project).sent());
  }

  @Test
  void keepsTheSnapshotsOfEndedRunsOfEveryKindUntilTheyAreRemoved() throws Exception {
    List<String> snapshots = new ArrayList<>();
    for (int version = 0; version < 7; version++) {
      put(project, "version", "" + version);
      snapshots.add(files.sync(project).remotePath());
    }
    putRun("key-1", "job", "command.sh", "cd " + Sh.quote(snapshots.get(0) + "/src"));
    putRun("key-2", "sweep", "commands/3.sh", "cd " + Sh.quote(snapshots.get(1)));
    putRun("key-3", "script", "submit.sh", "cd " + Sh.quote(snapshots.get(2)));
    putRun("key-4", "script", "user.sub", "initialdir = " + snapshots.get(3));
    putRun("key-5", "job", "submitted.json", "{\"path\":\"" + snapshots.get(4) + "\"}");
    ended.addAll(List.of("key-1", "key-2", "key-3", "key-4", "key-5"));
    Storage storage = storage(Profile.local());
    assertEquals(List.of(snapshots.get(5)), storage.reclaim());

    Files.move(work().resolve("runs/key-2"), temp.resolve("pruned"));
    assertEquals(List.of(snapshots.get(1)), storage.reclaim());
  }

  @Test
  void emptiesOnlyTrueCachesThatBerthMadeAndOnlyWhileNothingRuns() throws Exception {
    for (String folder : List.of("pip", "checkpoints", "hf", "hf/hub", "tmp", "tmp/logs")) {
      put(remote, folder + "/.berth-made", "");
      put(remote, folder + "/file", "");
    }
    put(remote, "torch/file", "");
    Storage storage =
        storage(
            Profile.local()
                .with("caches.PIP_CACHE_DIR", remote + "/pip")
                .with("caches.CHECKPOINTS_DIR", remote + "/checkpoints")
                .with("caches.HF_HOME", remote + "/hf")
                .with("caches.HUGGINGFACE_HUB_CACHE", remote + "/hf/hub")
                .with("caches.TMPDIR", remote + "/tmp")
                .with("caches.LOGS", remote + "/tmp/logs")
                .with("caches.TORCH_HOME", remote + "/torch"));
    putRun("key-1", "job", "command.sh", "true");
    assertEquals(List.of(), storage.reclaim());
    ended.add("key-1");
    assertEquals(List.of(remote + "/hf/hub", remote + "/pip"), storage.reclaim());
    assertEquals(List.of(".berth-made"), names(remote.resolve("pip")));
    assertFalse(Files.exists(remote.resolve("hf/hub/file")));
    for (String folder : List.of("checkpoints", "hf", "tmp/logs", "torch")) {
      assertTrue(Files.exists(remote.resolve(folder + "/file")), folder);
    }
  }

  private void putRun(String id, String kind, String file, String text) throws IOException {
    put(work(), "runs/" + id + "/spec.json", "{\"format\" : 1, \"kind\" : \"" + kind + "\"}");
    put(work(), "runs/" + id + "/" + file, text);
  }

  private Path work() {
    return Path.of(host.workDir());
  }

  private Storage storage(Profile profile) {
    return new StorageCleaner(connect(profile), this, reporter()).storage();
  }

  private static Optional<Quota> kib(long used, long limit) {
    return Optional.of(new Quota(used << 10, limit << 10));
  }
}
