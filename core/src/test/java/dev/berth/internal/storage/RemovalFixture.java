package dev.berth.internal.storage;

import dev.berth.Cluster;
import dev.berth.ConnectOptions;
import dev.berth.Job;
import dev.berth.Profile;
import dev.berth.spi.Sh;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.io.TempDir;

/** Clients of one work directory on this machine. */
public abstract class RemovalFixture {
  @TempDir Path temp;
  public Path work;
  public Cluster cluster;
  public final List<String> notices = new CopyOnWriteArrayList<>();
  private final List<Cluster> clients = new ArrayList<>();

  @BeforeEach
  void connect() {
    work = temp.resolve("work");
    cluster = connect(profile());
  }

  @AfterEach
  void close() {
    openGate();
    clients.forEach(Cluster::close);
  }

  Profile profile() {
    return Profile.local().workDir(work.toString());
  }

  Cluster connect(Profile profile) {
    Cluster client =
        Cluster.connect(
            profile, ConnectOptions.defaults().progress(told -> notices.add(told.message())));
    clients.add(client);
    return client;
  }

  Path folder(Job job) {
    return work.resolve("runs/" + job.id());
  }

  /** Returns a line that runs until {@link #openGate}, or until the test's folder is gone. */
  String gate() {
    return "while [ -d %s -a ! -e %1$s/go ]; do sleep 0.1; done"
        .formatted(Sh.quote(temp.toString()));
  }

  void openGate() {
    try {
      Files.writeString(temp.resolve("go"), "");
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }
}
