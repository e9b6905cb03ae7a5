package dev.berth.slurm.internal;

import static dev.berth.Berth.cpu;

import dev.berth.Profile;
import dev.berth.spi.JobRef;
import dev.berth.spi.Reply;
import dev.berth.spi.Scheduler;
import dev.berth.spi.Script;
import dev.berth.spi.Shell;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;

/** A login that gives one reply to everything, and keeps what it was asked. */
record CannedShell(Profile profile, Reply reply, List<List<String>> requests) implements Shell {
  static final Scheduler SLURM = new SlurmScheduler();

  static CannedShell saying(String stdout) {
    return giving(Reply.of(0, stdout, ""));
  }

  static CannedShell giving(Reply reply) {
    return new CannedShell(Profile.ssh("login"), reply, new ArrayList<>());
  }

  static JobRef ref(String name, int index, String id) {
    Optional<String> known = Optional.of(id).filter(text -> !text.isEmpty());
    return new JobRef(name, index, known, "/run", "/run/" + name, Instant.now(), cpu(1));
  }

  CannedShell with(Profile other) {
    return new CannedShell(other, reply, requests);
  }

  @Override
  public Reply run(Script script) {
    requests.add(script.arguments());
    return reply;
  }

  @Override
  public String user() {
    return "me";
  }

  @Override
  public String workDir() {
    return "/home/me/.berth";
  }

  @Override
  public String machine() {
    return "login";
  }

  @Override
  public String expand(String path) {
    return path.equals(".") ? "/home/me" : path;
  }
}
