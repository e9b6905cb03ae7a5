package dev.berth.testkit;

import com.github.dockerjava.api.command.BuildImageCmd;
import com.github.dockerjava.api.command.BuildImageResultCallback;
import com.github.dockerjava.api.exception.DockerClientException;
import com.github.dockerjava.api.model.BuildResponseItem;
import java.io.InputStream;
import java.util.Map;
import java.util.Objects;
import java.util.Set;

/** One {@code docker build}, which shows the end of its output if it fails. */
final class ImageBuild extends BuildImageResultCallback {
  private static final int KEPT_CHARACTERS = 4000;

  private final StringBuilder tail = new StringBuilder();

  private ImageBuild() {}

  static void run(String tag, InputStream contextTar, Map<String, String> arguments) {
    BuildImageCmd command =
        Docker.client()
            .buildImageCmd(contextTar)
            .withTags(Set.of(tag))
            // An engine that leaves the firewall alone gives its own networks no route out.
            .withNetworkMode("host")
            .withForcerm(true);
    arguments.forEach(command::withBuildArg);
    ImageBuild build = new ImageBuild();
    try {
      command.exec(build).awaitImageId();
    } catch (DockerClientException e) {
      throw new IllegalStateException("Cannot build " + tag + ":\n" + build.tail, e);
    }
  }

  @Override
  public void onNext(BuildResponseItem item) {
    tail.append(Objects.requireNonNullElse(item.getStream(), ""));
    tail.delete(0, Math.max(0, tail.length() - KEPT_CHARACTERS));
    super.onNext(item);
  }
}
