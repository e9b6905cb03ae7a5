package dev.berth.internal.files;

import dev.berth.ClusterException;
import dev.berth.internal.files.LocalFile.Kind;
import dev.berth.internal.files.RemoteTree.Range;
import dev.berth.internal.files.Unpacker.Staged;
import dev.berth.internal.util.Waits;
import dev.berth.spi.Reply;
import java.io.IOException;
import java.io.InputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * Copies a file or a folder from the cluster. The first request brings all of a small one.
 * Otherwise it lists the files, fetches them, and lists them again. Those that have changed
 * meanwhile are fetched in another round. Each step keeps what it got before a cut.
 */
final class Download {
  private static final int CHANGED = 75;
  private static final int MOST_ROUNDS = 8;
  private static final Duration PAUSE_PER_ROUND = Duration.ofMillis(100);
  private static final int FEW_FILES = 1000;

  private final ArchiveTransfer transfer;
  private final RemoteTree tree;
  private final String source;
  private final Path local;
  private @Nullable Unpacker unpacker;
  private boolean sentFirstRequest;
  private int round = 1;

  /** What this round fetches, with the stamps from before the fetch. */
  private Map<String, RemoteStamp> wanted = Map.of();

  private final Set<String> missing = new LinkedHashSet<>();
  private final Set<String> resumed = new HashSet<>();
  private final Set<String> grown = new HashSet<>();

  private final UnverifiedTails unverified = new UnverifiedTails();
  private @Nullable Reply tarFailure;

  Download(ArchiveTransfer transfer, String source, Path local) {
    this.transfer = transfer;
    this.tree = new RemoteTree(transfer, source);
    this.source = source;
    this.local = local.toAbsolutePath();
  }

  void run() {
    try {
      transfer.retryAfterCuts(this::attempt);
    } finally {
      if (unpacker != null) {
        unpacker.close();
      }
    }
  }

  private Path attempt() throws IOException {
    boolean isWhole = !sentFirstRequest && fetchIfSmall();
    while (!isWhole) {
      if (unpacker == null) {
        start(tree.stamps(false));
      }
      fetch();
      isWhole =
          compare(tree.stamps(round == 1 && wanted.size() <= FEW_FILES && !transfer.wasCut()));
    }
    unpacker().commit();
    return local;
  }

  /** Returns whether the reply had everything. */
  private boolean fetchIfSmall() throws IOException {
    sentFirstRequest = true;
    InputStream in = tree.first();
    String size = RemoteTree.line(in);
    if (size.equals("many")) {
      return false;
    }
    Map<String, RemoteStamp> stamps = new LinkedHashMap<>();
    RemoteStamp.read(in, stamps::put);
    start(stamps);
    if (size.equals("large")) {
      return false;
    }
    Reply reply = unpack(in, List.copyOf(missing));
    if (reply.exitCode() == CHANGED) {
      // This exit code hides tar's own, so tar may have failed on the files that did not arrive.
      stamps.keySet().stream().filter(name -> !unpacker().has(name)).forEach(missing::add);
      return false;
    }
    return transfer.check(reply).ok();
  }

  private void start(Map<String, RemoteStamp> stamps) throws IOException {
    if (stamps.isEmpty()) {
      throw transfer.failure("No such file or folder.");
    }
    boolean isFolder = stamps.containsKey(".");
    Path target = local;
    if (!isFolder && Files.isDirectory(local)) {
      target = LocalNames.child(local, source.substring(source.lastIndexOf('/') + 1));
    } else if (Files.exists(local)
        && !(isFolder ? Files.isDirectory(local) : Files.isRegularFile(local))) {
      throw new ClusterException(
          source + " cannot replace " + local + ", which is of another kind. Name a new path.");
    }
    unpacker = new Unpacker(target, isFolder, transfer::notice);
    unpacker.checkNames(stamps.keySet());
    wanted = stamps;
    missing.addAll(stamps.keySet());
  }

  private void fetch() throws IOException {
    while (!missing.isEmpty()) {
      Optional<Staged> cut = unpacker().unfinished();
      long had = cut.isPresent() ? Files.size(cut.get().file()) : 0;
      long total = size(wanted.keySet());
      transfer.progress().set(total - size(missing) + had, total);
      if (cut.isPresent()) {
        fetchRest(cut.get(), had);
      } else {
        // The list of names is sent again after each cut, so keep it short on an unstable link.
        List<String> names =
            missing.stream().limit(transfer.wasCut() ? 2 * FEW_FILES : Long.MAX_VALUE).toList();
        tree.archive(names, in -> unpack(in, names));
      }
    }
  }

  private void fetchRest(Staged cut, long had) throws IOException {
    String name = cut.entry().name();
    resumed.add(name);
    try {
      Range rest = new Range(name, cut.file(), had, cut.entry().size());
      if (tree.rest(rest, stamp(name).inode(), in -> unpacker().complete(cut, in))) {
        missing.remove(name);
      } else {
        unpacker().drop(name);
        resumed.remove(name);
        unverified.forget(name);
      }
    } finally {
      if (Files.exists(cut.file()) && Files.size(cut.file()) > had) {
        transfer.progressed();
      }
    }
  }

  private Reply unpack(InputStream in, List<String> names) throws IOException {
    Reply reply = null;
    List<String> arrived = new ArrayList<>();
    try {
      unpacker().stage(new TarInput(in), arrived::add);
      reply = ArchiveTransfer.readTrailer(in.readNBytes(ArchiveTransfer.SMALL));
      tarFailure = reply.ok() || reply.exitCode() == CHANGED ? tarFailure : reply;
      names.forEach(missing::remove);
      return reply;
    } finally {
      arrived.forEach(missing::remove);
      if (!arrived.isEmpty()) {
        transfer.progressed();
      }
      if (reply == null || !reply.ok()) {
        unpacker().unfinished().ifPresent(cut -> arrived.add(cut.entry().name()));
        unverified.add(arrived, unpacker());
      }
    }
  }

  /** Returns true if no file changed while it was read. Otherwise prepares the next round. */
  private boolean compare(Map<String, RemoteStamp> now) throws IOException {
    if (tarFailure != null
        && wanted.entrySet().stream()
            .allMatch(was -> was.getValue().equals(now.get(was.getKey())))) {
      transfer.check(tarFailure);
    }
    Set<String> toFetchAgain = new HashSet<>(tree.differing(unverified.ranges()));
    List<Range> appendedTo = new ArrayList<>();
    List<String> stillWritten = new ArrayList<>();
    for (String name : wanted.keySet()) {
      RemoteStamp was = stamp(name);
      RemoteStamp is = now.get(name);
      Optional<Staged> copy = unpacker().file(name);
      if (was.equals(is)) {
        if (tarFailure != null && !unpacker().has(name)) {
          toFetchAgain.add(name);
        }
      } else if (is == null || round == 1 || copy.isEmpty() || is.kind() != Kind.FILE) {
        toFetchAgain.add(name);
      } else if (!is.inode().equals(was.inode())) {
        // The file was replaced. The copy is whole if tar opened the old file, and may be half
        // written if it opened the new one.
        if (was.matches(copy.get().entry()) && !resumed.contains(name) && tarFailure == null) {
          stillWritten.add(name);
        } else {
          toFetchAgain.add(name);
        }
      } else if (grown.contains(name)
          && is.size() > was.size()
          && copy.get().entry().size() >= was.size()) {
        appendedTo.add(new Range(name, copy.get().file(), 0, copy.get().entry().size()));
        stillWritten.add(name);
      } else {
        toFetchAgain.add(name);
      }
    }
    toFetchAgain.addAll(tree.differing(appendedTo));
    stillWritten.removeAll(toFetchAgain);
    stillWritten.forEach(
        name -> transfer.notice(name + " is still being written. It comes as it was just now."));
    if (round == 1 && !now.keySet().containsAll(wanted.keySet())) {
      // A file that has gone may have been renamed.
      now.keySet().stream().filter(name -> !wanted.containsKey(name)).forEach(toFetchAgain::add);
      unpacker().checkNames(now.keySet());
    }
    return !prepareRound(toFetchAgain, now);
  }

  /** Returns whether there is anything to fetch. */
  private boolean prepareRound(Set<String> names, Map<String, RemoteStamp> now) throws IOException {
    Map<String, RemoteStamp> next = new LinkedHashMap<>(now);
    next.keySet().retainAll(names);
    grown.clear();
    for (String name : names) {
      unpacker().drop(name);
      RemoteStamp was = wanted.get(name);
      RemoteStamp is = next.get(name);
      if (is == null) {
        transfer.notice("Left out " + name + ", which was removed during the download.");
      } else if (was != null && is.size() > was.size()) {
        grown.add(name);
      }
    }
    if (now.isEmpty()) {
      throw transfer.failure("It was removed during the download.");
    }
    if (next.isEmpty()) {
      return false;
    }
    if (round == MOST_ROUNDS) {
      if (tarFailure != null) {
        transfer.check(tarFailure);
      }
      throw transfer.failure(
          "%s keeps changing, so no whole version of it can be read. Download it when the program that writes it has ended, or download a copy."
              .formatted(next.keySet().iterator().next()));
    }
    Waits.sleep(PAUSE_PER_ROUND.multipliedBy(round++));
    wanted = next;
    missing.addAll(next.keySet());
    resumed.clear();
    unverified.clear();
    tarFailure = null;
    return true;
  }

  private long size(Set<String> names) {
    return names.stream().mapToLong(name -> ArchiveEntry.archiveSize(stamp(name).size())).sum();
  }

  private RemoteStamp stamp(String name) {
    return Objects.requireNonNull(wanted.get(name));
  }

  private Unpacker unpacker() {
    return Objects.requireNonNull(unpacker);
  }
}
