package dev.berth.testkit;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.concurrent.TimeUnit.MINUTES;
import static java.util.concurrent.TimeUnit.SECONDS;

import com.github.dockerjava.api.command.PullImageResultCallback;
import com.github.dockerjava.api.exception.DockerClientException;
import com.github.dockerjava.api.model.PullResponseItem;
import java.io.IOException;
import java.io.InputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Map;
import java.util.concurrent.CountDownLatch;
import org.apache.commons.compress.archivers.tar.TarArchiveEntry;
import org.apache.commons.compress.archivers.tar.TarArchiveOutputStream;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import org.testcontainers.images.builder.Transferable;

/** A bare Debian: the official image where it can be pulled, and mmdebstrap's where it cannot. */
final class BaseImage {
  static final String NAME = "berth-testkit-base";

  private static final Logger log = LoggerFactory.getLogger(BaseImage.class);

  private BaseImage() {}

  static void make(String suite) throws IOException, InterruptedException {
    String repository = TestkitSettings.baseRepository();
    if (pull(repository, suite)) {
      Docker.client().tagImageCmd(repository + ":" + suite, NAME, suite).exec();
    } else {
      log.warn("Cannot pull {}:{}, so mmdebstrap makes a base image.", repository, suite);
      bootstrap(suite);
    }
  }

  // The engine says nothing until the registry has answered, and it retries for minutes.
  static boolean pull(String repository, String suite) throws InterruptedException {
    try (Pull pull = Docker.client().pullImageCmd(repository).withTag(suite).exec(new Pull())) {
      return pull.heard.await(15, SECONDS) && pull.awaitCompletion(10, MINUTES) && !pull.failed;
    } catch (IOException | DockerClientException e) {
      log.debug("The pull failed", e);
      return false;
    }
  }

  private static void bootstrap(String suite) throws IOException, InterruptedException {
    Path archive = Files.createTempFile("berth-base", ".tar");
    try {
      Process process = startMmdebstrap(suite, archive);
      String errors = new String(process.getErrorStream().readAllBytes(), UTF_8);
      if (process.waitFor() != 0) {
        throw new IllegalStateException(
            "Cannot pull a base image, and mmdebstrap failed to make one:\n" + errors);
      }
      load(archive, NAME + ":" + suite);
    } finally {
      Files.delete(archive);
    }
  }

  // docker-java's own import does not deliver the archive, so this builds from it.
  private static void load(Path archive, String tag) throws IOException {
    Path context = Files.createTempFile("berth-base", ".tar");
    try {
      try (var tar = new TarArchiveOutputStream(Files.newOutputStream(context))) {
        tar.setBigNumberMode(TarArchiveOutputStream.BIGNUMBER_POSIX);
        Transferable.of("FROM scratch\nADD root.tar /\nCMD [\"bash\"]\n")
            .transferTo(tar, "Dockerfile");
        tar.putArchiveEntry(new TarArchiveEntry(archive, "root.tar"));
        Files.copy(archive, tar);
        tar.closeArchiveEntry();
      }
      try (InputStream in = Files.newInputStream(context)) {
        ImageBuild.run(tag, in, Map.of());
      }
    } finally {
      Files.delete(context);
    }
  }

  private static Process startMmdebstrap(String suite, Path archive) {
    try {
      return new ProcessBuilder(
              "mmdebstrap",
              "--variant=apt",
              "--aptopt=Acquire::Check-Valid-Until \"false\"",
              "--format=tar",
              suite,
              "-")
          .redirectOutput(archive.toFile())
          .start();
    } catch (IOException e) {
      throw new IllegalStateException(
          "Cannot pull a base image, and mmdebstrap is not there to make one. Install it, or tag any Debian %s image as %s:%s."
              .formatted(suite, NAME, suite),
          e);
    }
  }

  /** A failed pull is expected here, and docker-java would log it as an error. */
  private static final class Pull extends PullImageResultCallback {
    final CountDownLatch heard = new CountDownLatch(1);
    volatile boolean failed;

    @Override
    public void onNext(PullResponseItem item) {
      super.onNext(item);
      heard.countDown();
    }

    @Override
    public void onError(Throwable error) {
      log.debug("The pull failed", error);
      failed = true;
      heard.countDown();
      onComplete();
    }
  }
}
