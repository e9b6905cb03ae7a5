package standalone;

import static dev.berth.Berth.cpu;
import static dev.berth.Berth.gpu;

import dev.berth.Berth;
import dev.berth.Cluster;
import dev.berth.Command;
import dev.berth.JobSpec;
import dev.berth.Profile;
import java.nio.file.Path;

/** Runs the main job. Takes a work folder, and optionally an ssh_config with a host "cluster". */
public final class Main {
  private Main() {}

  public static void main(String[] args) {
    System.out.print("ran here: " + answer(Profile.local().workDir(args[0])));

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
