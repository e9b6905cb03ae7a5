package dev.berth.testkit;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.nio.file.StandardOpenOption.CREATE;
import static java.nio.file.StandardOpenOption.WRITE;

import com.github.dockerjava.api.exception.NotFoundException;
import java.io.ByteArrayInputStream;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.InputStream;
import java.io.UncheckedIOException;
import java.nio.channels.FileChannel;
import java.nio.channels.FileLock;
import java.nio.file.Path;
import java.security.MessageDigest;
import java.security.NoSuchAlgorithmException;
import java.util.HexFormat;
import java.util.Map;
import java.util.Objects;
import org.apache.commons.compress.archivers.tar.TarArchiveOutputStream;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import org.testcontainers.images.builder.Transferable;

/** Builds the hosts' image in two steps, each tagged with a hash of all that goes into it. */
final class ClusterImage {
  private static final Logger log = LoggerFactory.getLogger(ClusterImage.class);

  private final String suite;
  private final Step packages;
  private final Step settings;

  ClusterImage(String suite) {
    this.suite = suite;
    packages = new Step("packages", base(), "Dockerfile", "install.sh");
    settings =
        new Step(
            "image",
            packages.tag,
            "Dockerfile",
            "setup.sh",
            "host.sh",
            "slurm.conf",
            "slurmdbd.conf",
            "gres.conf",
            "condor.conf");
  }

  String tag() {
    return settings.tag;
  }

  String base() {
    return BaseImage.NAME + ":" + suite;
  }

  boolean hasCondor() {
    return !suite.equals("bookworm");
  }

  /** Builds what is missing. A lock on a file makes a second JVM wait instead of building too. */
  void ensure() {
    synchronized (ClusterImage.class) {
      if (exists(settings.tag) && exists(base())) {
        return;
      }
      String lockName = "berth-image-%s-%s.lock".formatted(suite, System.getProperty("user.name"));
      Path lockFile = Path.of(System.getProperty("java.io.tmpdir"), lockName);
      try (FileChannel file = FileChannel.open(lockFile, CREATE, WRITE);
          FileLock unused = file.lock()) {
        if (!exists(base())) {
          BaseImage.make(suite);
        }
        if (!exists(settings.tag)) {
          if (!exists(packages.tag)) {
            log.warn("Building the test cluster's image. This takes a few minutes, once.");
            packages.build();
          }
          settings.build();
        }
      } catch (IOException e) {
        throw new UncheckedIOException(e);
      } catch (InterruptedException e) {
        throw Docker.interrupted(e);
      }
    }
  }

  private static boolean exists(String image) {
    try {
      Docker.client().inspectImageCmd(image).exec();
      return true;
    } catch (NotFoundException e) {
      return false;
    }
  }

  private final class Step {
    final String tag;
    private final String parent;
    private final byte[] context;

    Step(String folder, String parent, String... files) {
      this.parent = parent;
      var archive = new ByteArrayOutputStream();
      try (var tar = new TarArchiveOutputStream(archive)) {
        MessageDigest digest = MessageDigest.getInstance("SHA-256");
        digest.update(parent.getBytes(UTF_8));
        for (String file : files) {
          try (InputStream in = ClusterImage.class.getResourceAsStream(folder + "/" + file)) {
            byte[] content = Objects.requireNonNull(in, file).readAllBytes();
            digest.update(content);
            Transferable.of(content).transferTo(tar, file);
          }
        }
        String hash = HexFormat.of().formatHex(digest.digest(), 0, 6);
        tag = "berth-testkit-%s:%s-%s".formatted(folder, suite, hash);
      } catch (IOException | NoSuchAlgorithmException e) {
        throw new IllegalStateException("Cannot read the files of the test cluster's image", e);
      }
      context = archive.toByteArray();
    }

    void build() {
      ImageBuild.run(
          tag, new ByteArrayInputStream(context), Map.of("BASE", parent, "SUITE", suite));
    }
  }
}
