package standalone;

import static dev.berth.Berth.cpu;
import static dev.berth.Berth.gpu;

import dev.berth.Berth;
import dev.berth.Cluster;
import dev.berth.Command;
import dev.berth.JobSpec;
import dev.berth.Profile;
import dev.berth.jvm.Jvm;
import java.io.Serializable;
import java.nio.file.Path;
import java.util.concurrent.ExecutionException;

/** Runs the main job. Takes a work folder, and optionally an ssh_config with a host "cluster". */
public final class Main {
  private Main() {}

  private record Answer(int value) implements Serializable {}

  public static void main(String[] args) throws InterruptedException, ExecutionException {
    Profile here = Profile.local().workDir(args[0]);
    System.out.print("ran here: " + answer(here));
    try (Cluster cluster = Cluster.connect(here)) {
      Answer answer = Jvm.on(cluster).submit(cpu(1), () -> new Answer(6 * 7)).get();
      System.out.println("a lambda gave: " + answer);
    }

    Profile slurm = Profile.ssh("cluster").scheduler("slurm");
    System.out.println(Berth.preview(slurm, JobSpec.of(gpu(1), Command.of("nvidia-smi"))));
    if (args.length > 1) {
      System.out.print("ran on Slurm: " + answer(slurm.sshConfig(Path.of(args[1]))));
    }
  }

  private static String answer(Profile profile) {
    try (Cluster cluster = Cluster.connect(profile)) {
      return cluster.allocate(cpu(1)).run("echo $((6 * 7))").orThrow().stdout();
    }
  }
}
