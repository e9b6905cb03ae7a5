// JShell's start-up file for Berth. scripts/jshell loads it; docs/jshell.md covers your own JShell.
import dev.berth.*;
import dev.berth.apptainer.*;
import dev.berth.env.*;
import dev.berth.jvm.*;
import dev.berth.slurm.Slurm;
import static dev.berth.Berth.*;
import java.nio.file.*;
import java.time.*;
