package dev.berth.slurm.internal;

import dev.berth.spi.JobRef;
import dev.berth.spi.Sh;
import java.util.ArrayList;
import java.util.List;

/** Writes the srun lines that get into a running job. */
final class SrunCommands {
  /** Unsets what the job that Berth itself runs in would pass on to another job's steps. */
  static final String UNSET_INHERITED =
      SlurmScripts.UNSET_RESOURCES + " \"${!SLURM_ARRAY_@}\" SLURM_RESTART_COUNT";

  private SrunCommands() {}

  // Before 22.05 --overlap shares only CPUs, so the step also asks for no memory and no GPU.
  static String bridge(JobRef job, String node) {
    List<String> words = srun(job, node, "berth-bridge");
    words.addAll(List.of("--cpus-per-task=1", "--mem=0", "--gres=none", "--cpu-bind=none"));
    words.addAll(List.of("--chdir=/", "--export=ALL", "--quiet", "--unbuffered", "bash"));
    return UNSET_INHERITED + " SLURM_{LABELIO,STDINMODE,STDOUTMODE}; exec " + Sh.join(words);
  }

  static String shell(JobRef job, String node) {
    List<String> words = srun(job, node, "berth-shell");
    job.resources().cpus().ifPresent(cpus -> words.add("--cpus-per-task=" + cpus));
    // A step that names no count asks for as many GPUs as the job did: for all nodes, or one task.
    if (job.resources().gpus() > 0) {
      words.add("--gres=gpu:" + job.resources().gpus());
    } else if (Flags.byLongName(job.resources().options("slurm")).containsKey("gpus")) {
      words.add("--gpus=1");
    }
    // With a count of tasks, Lightning would start no ranks.
    words.addAll(List.of("--pty", "env", "-u", "SLURM_NTASKS", "-u", "SLURM_NPROCS", "bash", "-l"));
    return Sh.join(words);
  }

  private static List<String> srun(JobRef job, String node, String name) {
    JobId id = SlurmScheduler.idOf(job);
    List<String> words = new ArrayList<>(List.of("srun", "--jobid=" + id.local()));
    if (!id.cluster().isEmpty()) {
      words.add("--clusters=" + id.cluster());
    }
    words.addAll(List.of("--overlap", "--nodes=1", "--ntasks=1", "--nodelist=" + node));
    words.addAll(List.of("--mpi=none", "--job-name=" + name));
    return words;
  }
}
