package dev.berth.condor.internal;

import dev.berth.spi.CheckRow;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/** Checks what Berth needs of a pool. */
final class CondorDoctor {
  private static final int OLDEST_MAJOR = 9;
  private static final Pattern FINDING = Pattern.compile("(?m)^(\\w+) (\\d+) (.*)$");
  private static final Pattern VERSION = Pattern.compile("CondorVersion: ((\\d{1,4})\\.\\S+)");

  private record Finding(boolean ok, String text) {}

  private final Map<String, Finding> findings = new HashMap<>();

  private CondorDoctor(String output) {
    FINDING
        .matcher(output)
        .results()
        .forEach(
            it ->
                findings.put(
                    it.group(1), new Finding(it.group(2).equals("0"), it.group(3).strip())));
  }

  static List<CheckRow> read(String output) {
    CondorDoctor doctor = new CondorDoctor(output);
    return doctor.finding("version").ok()
        ? List.of(doctor.version(), doctor.schedd(), doctor.sharedFiles(), doctor.bridge())
        : List.of(
            CheckRow.failed(
                "HTCondor",
                "condor_version does not run: " + doctor.finding("version").text(),
                "Add the folder of HTCondor's tools to the profile's \"path\"."));
  }

  private Finding finding(String name) {
    return findings.getOrDefault(name, new Finding(false, "no answer"));
  }

  private CheckRow version() {
    String text = finding("version").text();
    Matcher version = VERSION.matcher(text);
    return version.find() && Integer.parseInt(version.group(2)) >= OLDEST_MAJOR
        ? CheckRow.ok("HTCondor", "Version " + version.group(1) + ".")
        : CheckRow.warning("HTCondor", text, "Berth is written for HTCondor 9.0 and later.");
  }

  private CheckRow schedd() {
    Finding schedd = finding("schedd");
    return schedd.ok()
        ? CheckRow.ok("queue", "The schedd answers.")
        : CheckRow.failed(
            "queue", schedd.text(), "Name a submit host in the profile's \"hosts\", or try later.");
  }

  private CheckRow sharedFiles() {
    String name = "shared file system";
    String domain = finding("domain").text();
    Finding domains = finding("domains");
    if (!domains.ok() || domains.text().isEmpty()) {
      return CheckRow.warning(
          name, ("The pool reports no machines. " + domains.text()).strip(), "Try again later.");
    }
    return Stream.of(domains.text().split(" ", -1)).anyMatch(domain::equalsIgnoreCase)
        ? CheckRow.ok(name, "Machines share the domain " + domain + ".")
        : CheckRow.failed(
            name,
            "No machine is in this host's FILESYSTEM_DOMAIN, \"" + domain + "\".",
            CondorSubmitReply.SHARED_FILES_MEND);
  }

  private CheckRow bridge() {
    return finding("bridge").ok() && !finding("bridgeAllowed").text().equalsIgnoreCase("false")
        ? CheckRow.ok("allocations", "condor_ssh_to_job is installed and enabled on this host.")
        : CheckRow.warning(
            "allocations",
            "condor_ssh_to_job is missing or switched off, so allocate(...) cannot work.",
            "Use submit(...), or ask the administrators about ENABLE_SSH_TO_JOB.");
  }
}
