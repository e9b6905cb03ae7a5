package dev.berth.slurm.internal;

import static dev.berth.Berth.cpu;
import static dev.berth.slurm.internal.CannedShell.SLURM;
import static dev.berth.slurm.internal.CannedShell.ref;
import static dev.berth.slurm.internal.CannedShell.saying;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import dev.berth.ClusterException;
import dev.berth.Resources;
import dev.berth.slurm.Slurm;
import dev.berth.spi.ScriptJob;
import dev.berth.spi.SubmitPlan;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** Lines as people have them in their sbatch scripts. */
class UsersLinesTest {
  @Test
  void passesOverLinesAboutLogs() {
    String block =
        """
        #!/bin/bash
        #SBATCH --job-name=train
        #SBATCH --output=logs/%x-%j.out  # it's where the log goes
        #SBATCH -e logs/%j.err
        #SBATCH --out x --open-mode=append
        #SBATCH --cpus-per-task=4
        """;
    assertEquals(cpu(4), Slurm.resources(block));
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = ' ',
      value = {"BEGIN END BEGIN,END", "END,FAIL FAIL END,FAIL", "END none END", "NONE NONE NONE"})
  void addsUpMailTypes(String first, String second, String both) {
    assertEquals(
        Map.of("mail-type", both),
        Slurm.resources("#SBATCH --mail-type=" + first + "\n#SBATCH --mail-type " + second)
            .options("slurm"));
  }

  @Test
  void namesALogAfterTheFileUnlessTheScriptHasAName() {
    String text = "#!/bin/bash\n#SBATCH -o %x-%j.out\ntrue\n";
    SubmitPlan plan = SLURM.planScript(saying(""), "train.1", "/run", text, "train.sh");
    String stored =
        plan.files().get("job.sh") + "\0" + plan.files().get(UserSbatchScript.NAME_FILE);

    assertTrue(plan.command().contains("'--output=train.sh-%j.out'"), plan::command);
    assertEquals(
        List.of(new ScriptJob(0, "42", "/home/me/train.sh-42.out", "")),
        SLURM.scriptJobs(saying(stored), ref("train.1", 0, "42")));
  }

  @Test
  void statesItsLimits() {
    String array = "#!/bin/sh\n#SBATCH --array=" + "0-4000000,".repeat(5000) + "0\n";
    assertTrue(
        assertThrows(ClusterException.class, () -> SLURM.planScript(saying(""), "a", "/run", array))
            .toString()
            .contains("100,000 jobs"));
    assertTrue(
        assertThrows(IllegalArgumentException.class, () -> Slurm.resources("\n".repeat(70_000)))
            .toString()
            .contains("65,536 characters"));
    assertEquals(Resources.none(), Slurm.resources("bash" + " -i".repeat(20_000)));
  }
}
