package dev.berth.internal.simulation;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.berth.ClusterException;
import dev.berth.internal.output.FileChunk;
import dev.berth.internal.rundir.Markers;
import dev.berth.internal.rundir.RunFiles;
import dev.berth.internal.rundir.RunStore;
import dev.berth.internal.transport.Host;
import dev.berth.spi.Reply;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Consumer;
import java.util.function.Supplier;
import java.util.stream.Stream;

/** Does on a {@link SharedDisk} what the real store's scripts do on a cluster. */
final class MemoryRunStore extends RunStore {
  private final SharedDisk disk;
  private final ScriptedScheduler scheduler;
  private final Runnable travel;

  /**
   * {@code travel} runs as a request goes out and as its reply comes back. It may wait or throw.
   */
  MemoryRunStore(SharedDisk disk, ScriptedScheduler scheduler, Runnable travel) {
    super(
        SharedDisk.WORK,
        script -> {
          throw new UnsupportedOperationException("This is tested on real files: " + script.text());
        });
    this.disk = disk;
    this.scheduler = scheduler;
    this.travel = travel;
  }

  private <T> T request(Supplier<T> work) {
    travel.run();
    T reply = work.get();
    travel.run();
    return reply;
  }

  private void change(Runnable work) {
    travel.run();
    work.run();
    travel.run();
  }

  @Override
  public Listing list() {
    return request(() -> new Listing(disk.runIds(), List.of()));
  }

  @Override
  public List<Stored> describe(List<String> ids, Consumer<ClusterException> unreadable) {
    return request(
        () -> ids.stream().flatMap(id -> stored(runs() + "/" + id, "spec.json").stream()).toList());
  }

  private Optional<Stored> stored(String folder, String description) {
    String accepted = "";
    for (int number = 1; disk.has(folder, "try-" + number); number++) {
      accepted = reply(folder, number).filter(Reply::ok).map(Reply::stdout).orElse(accepted);
    }
    return Optional.of(
            new Stored(
                folder,
                disk.read(folder, description),
                accepted,
                disk.read(folder, "scheduler-id").strip(),
                disk.read(folder, "withdrawn").strip(),
                disk.read(folder, "script-jobs")))
        .filter(stored -> !stored.description().isEmpty());
  }

  private Optional<Reply> reply(String folder, int number) {
    return Optional.of(disk.read(folder, "try-" + number))
        .filter(text -> !text.isEmpty())
        .map(text -> text.split(" ", 2))
        .map(words -> Reply.of(Integer.parseInt(words[0]), words[1], ""));
  }

  @Override
  public SubmitTry submit(
      Host host,
      String folder,
      RunFiles files,
      String description,
      int number,
      Optional<String> logPrefix) {
    return request(
        () -> {
          unpack(folder, files, description);
          boolean adopted = disk.has(folder, "scheduler-id");
          if (!adopted && !disk.has(folder, "withdrawn") && !disk.has(folder, "try-" + number)) {
            Reply reply = scheduler.submit(disk.read(folder, "submit.sh").strip());
            disk.write(folder, "try-" + number, reply.exitCode() + " " + reply.stdout());
          }
          int latest = number;
          while (disk.has(folder, "try-" + (latest + 1))) {
            latest++;
          }
          return new SubmitTry(
              disk.read(folder, description),
              latest,
              reply(folder, latest),
              adopted,
              disk.read(folder, "withdrawn").strip());
        });
  }

  private void unpack(String folder, RunFiles files, String description) {
    if (!disk.has(folder, description)) {
      Map<String, String> texts = files.shown();
      Stream.of(description, "submit.sh", "origin", "result", "withdrawn")
          .filter(texts::containsKey)
          .forEach(name -> disk.write(folder, name, texts.get(name)));
    }
  }

  @Override
  public Optional<String> createSweep(String folder, String origin, RunFiles files) {
    return request(
        () -> {
          unpack(folder, files, "spec.json");
          return Optional.of(disk.read(folder, "spec.json"))
              .filter(spec -> !disk.read(folder, "origin").strip().equals(origin));
        });
  }

  @Override
  public Optional<StoredSweep> readSweep(String folder, int firstBatch) {
    return request(
        () -> {
          List<Stored> batches =
              Stream.iterate(firstBatch, number -> number + 1)
                  .map(number -> stored(folder + "/batches/" + number, "batch.json"))
                  .takeWhile(Optional::isPresent)
                  .map(Optional::get)
                  .toList();
          List<String> retries = List.copyOf(disk.readAll(folder + "/retries").keySet());
          return Optional.of(disk.read(folder, "origin").strip())
              .filter(origin -> !origin.isEmpty())
              .map(origin -> new StoredSweep(origin, retries, batches));
        });
  }

  @Override
  public void requestRetries(String folder, List<String> names) {
    change(() -> names.forEach(name -> disk.write(folder + "/retries", name, "\n")));
  }

  @Override
  public List<Markers> markers(List<String> folders) {
    return folders.isEmpty()
        ? List.of()
        : request(() -> folders.stream().map(disk::markers).toList());
  }

  @Override
  public void putMarkers(String name, List<Note> notes) {
    change(
        () -> {
          for (Note note : notes) {
            if (!disk.has(note.folder(), name)) {
              disk.write(note.folder(), name, note.text() + "\n");
              disk.announce(note.jobId(), name);
            }
          }
        });
  }

  @Override
  public String schedulerLog(String folder) {
    return request(() -> "");
  }

  @Override
  public void putFile(String path, String text) {
    int slash = path.lastIndexOf('/');
    change(() -> disk.write(path.substring(0, slash), path.substring(slash + 1), text));
  }

  @Override
  public List<FileChunk> read(List<FileRange> ranges) {
    return request(() -> ranges.stream().map(this::chunk).toList());
  }

  private FileChunk chunk(FileRange file) {
    CharSequence text = text(file.path());
    long asked = file.range().from();
    int from = (int) (asked < 0 ? Math.max(0, text.length() + asked) : asked);
    int to = Math.min(text.length(), from + file.range().limit());
    String piece = from < to ? text.subSequence(from, to).toString() : "";
    return new FileChunk(text.length(), from, piece.getBytes(UTF_8));
  }

  private CharSequence text(String path) {
    int slash = path.lastIndexOf('/');
    return path.equals(events())
        ? disk.events
        : disk.read(path.substring(0, slash), path.substring(slash + 1));
  }

  @Override
  public List<Long> sizes(List<String> paths) {
    return request(() -> paths.stream().map(path -> (long) text(path).length()).toList());
  }

  @Override
  public void remove(String id) {
    change(() -> disk.remove(runs() + "/" + id));
  }
}
