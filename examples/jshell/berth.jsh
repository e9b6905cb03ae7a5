// JShell's start-up file for Berth. scripts/jshell loads it; docs/jshell.md covers your own JShell.
import dev.berth.*;
import dev.berth.apptainer.*;
import dev.berth.env.*;
import dev.berth.slurm.Slurm;
import static dev.berth.Berth.*;
import java.nio.file.*;
import java.time.*;

// JShell cuts values to 80 or 1,000 characters, which would cut every table.
/set mode berth normal -quiet
/set truncation berth 1000000
/set feedback berth
