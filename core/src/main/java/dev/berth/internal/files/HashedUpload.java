package dev.berth.internal.files;

import dev.berth.internal.files.ArchiveEntry.Content;
import dev.berth.internal.util.Digests;
import dev.berth.internal.util.LocalPaths;
import dev.berth.internal.util.Scripts;
import dev.berth.internal.util.Streams;
import dev.berth.spi.Script;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.InputStream;
import java.nio.file.Path;
import java.time.Instant;
import java.util.ArrayList;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import java.util.function.BooleanSupplier;

/** Puts files at BASE/HASH/NAME, and sends those that are not there in one archive. */
final class HashedUpload {
  private static final Script SIZES = Scripts.load("files/common.sh", "files/stored-sizes.sh");
  private static final Script STORE =
      Scripts.load("files/common.sh", "files/stage.sh", "files/store.sh");

  /** One copy serves every file of that content and name, and any of them may be a program. */
  private static final int MODE = 0700;

  private final ArchiveTransfer transfer;
  private final List<Path> paths;
  private final String base;
  private final BooleanSupplier maySend;
  private final Set<String> written = new LinkedHashSet<>();

  /** A copy has the time of its making, since a purge may go by that. */
  private final Instant time = Instant.now().minus(ProjectManifest.COARSE_TICK);

  /** {@code maySend} is asked before sending, and says no if the cluster must be asked again. */
  HashedUpload(ArchiveTransfer transfer, List<Path> paths, String base, BooleanSupplier maySend) {
    this.transfer = transfer;
    this.paths = paths;
    this.base = base;
    this.maySend = maySend;
  }

  /** Returns the path of each file's copy. */
  List<String> run() {
    try (StableFiles stable = new StableFiles(this::scan, transfer::notice);
        ResumableUpload upload = new ResumableUpload(transfer, STORE, base)) {
      return transfer.retryAfterCuts(
          () -> {
            Optional<List<String>> copies = Optional.empty();
            while (copies.isEmpty()) {
              copies = stable.use(files -> attempt(files, upload));
            }
            return copies.get();
          });
    }
  }

  /** Returns the folders to which files were sent. */
  Set<String> written() {
    return written;
  }

  private List<LocalFile> scan() throws IOException {
    List<LocalFile> files = new ArrayList<>();
    for (Path path : paths) {
      files.add(LocalFile.of(path.toRealPath(), "/" + files.size()));
    }
    return files;
  }

  private Optional<List<String>> attempt(List<LocalFile> files, ResumableUpload upload)
      throws IOException {
    List<String> copies = new ArrayList<>();
    Map<String, LocalFile> missing = new TreeMap<>();
    for (int i = 0; i < files.size(); i++) {
      String name = FileHashes.of(files.get(i)) + "/" + LocalPaths.text(paths.get(i).getFileName());
      copies.add(base + "/" + name);
      missing.putIfAbsent(name, files.get(i));
    }
    Set<String> there = sizesAndNames(List.copyOf(missing.keySet()));
    missing.entrySet().removeIf(it -> there.contains(it.getValue().size() + " " + it.getKey()));
    if (!missing.isEmpty()) {
      if (!maySend.getAsBoolean()) {
        return Optional.empty();
      }
      transfer.check(upload.send(entries(missing)));
    }
    return Optional.of(copies);
  }

  private Set<String> sizesAndNames(List<String> names) throws IOException {
    ByteArrayOutputStream question = new ByteArrayOutputStream();
    Streams.writeFields(question, names);
    String answer = transfer.run(SIZES.with(base).input(question.toByteArray())).stdout();
    return Set.copyOf(List.of(answer.split("//\n", -1)));
  }

  private List<ArchiveEntry> entries(Map<String, LocalFile> files) {
    List<ArchiveEntry> entries = new ArrayList<>(List.of(ArchiveEntry.folder("data", MODE)));
    String lastHash = "";
    for (Map.Entry<String, LocalFile> named : files.entrySet()) {
      LocalFile file = named.getValue();
      String hash = named.getKey().substring(0, Digests.LENGTH);
      if (!hash.equals(lastHash)) {
        entries.add(ArchiveEntry.folder("data/" + hash, MODE));
        written.add(base + "/" + hash);
        lastHash = hash;
      }
      Content content = from -> from == 0 ? verified(file, hash) : file.open(from);
      entries.add(
          ArchiveEntry.file("data/" + named.getKey(), MODE, time, file.size(), file, content));
    }
    return entries;
  }

  /** Coarse times can hide an edit, and other bytes under this hash would stay for good. */
  private static InputStream verified(LocalFile file, String hash) throws IOException {
    return file.openHashing(
        sent -> {
          if (!sent.equals(hash)) {
            FileHashes.forget(file);
            throw new FileChangedException(file.path());
          }
        });
  }
}
