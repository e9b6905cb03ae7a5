package dev.berth.condor.internal;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.util.stream.Collectors.joining;

import dev.berth.Profile;
import dev.berth.Resources;
import dev.berth.spi.JobRef;
import dev.berth.spi.Reply;
import dev.berth.spi.Script;
import dev.berth.spi.Shell;
import java.io.IOException;
import java.io.InputStream;
import java.io.UncheckedIOException;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import java.util.Optional;

/** Output captured from HTCondor 23.9, and a site that answers with given text. */
record Samples(Profile profile, String workDir, Reply reply) implements Shell {
  static Samples site(Profile profile) {
    return new Samples(profile, "/work", Reply.of(0, "", ""));
  }

  static Samples answering(int exitCode, String stdout, String stderr) {
    return new Samples(Profile.ssh("pool"), "/work", Reply.of(exitCode, stdout, stderr));
  }

  static String captured(String name) {
    try (InputStream in = Samples.class.getResourceAsStream(name + ".txt")) {
      return new String(in.readAllBytes(), ISO_8859_1);
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  /** Returns a row as HTCondor prints the columns, with those not given undefined. */
  static String row(List<String> columns, Map<String, Object> values) {
    return columns.stream()
        .map(column -> values.getOrDefault(column, "undefined").toString())
        .collect(joining(" ~|~ ", "~<~ ", " ~>~\n"));
  }

  static JobRef job(String id) {
    int index = id.isEmpty() ? 0 : Integer.parseInt(id.substring(id.indexOf('.') + 1));
    Optional<String> known = Optional.of(id).filter(text -> !text.isEmpty());
    return new JobRef("job.x", index, known, "/work/x", "/work/x", Instant.EPOCH, Resources.none());
  }

  @Override
  public Reply run(Script script) {
    return reply;
  }

  @Override
  public String user() {
    return "me";
  }

  @Override
  public String machine() {
    return "login";
  }

  @Override
  public String expand(String path) {
    return "/home/me";
  }
}
