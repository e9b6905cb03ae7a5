package dev.berth.slurm.internal;

import java.util.List;
import java.util.regex.Pattern;

/** Slurm's reasons for keeping a job waiting, in plain words. */
final class PendingReasons {
  /**
   * What a reason means.
   *
   * @param stuck whether waiting will never clear it
   */
  record Meaning(Pattern reasons, boolean stuck, String cause, String advice) {}

  private static final String ASK_LESS =
      "Cancel it and ask for less, or use another partition or QOS.";
  private static final String RELEASE = "Release it with job.releaseHold(), or cancel it.";

  /**
   * Without accounting, the main scheduler of 23.11 and 24.05 gives this reason to every job that
   * it looks at, and the backfill scheduler then starts the job.
   */
  static final Meaning ACCOUNT_IN_DOUBT =
      clears(
          "InvalidAccount",
          "Slurm could not check its account, which is usual for a while on a cluster without accounting",
          "If this lasts for minutes, ask the site's support.");

  // The first match counts.
  private static final List<Meaning> MEANINGS =
      List.of(
          clears(
              "Priority",
              "jobs of higher priority are ahead of it",
              "A shorter time limit or a smaller request can fit into a gap sooner."),
          clears(
              "Resources",
              "the resources that it asks for are in use",
              "cluster.availability() shows what is free."),
          clears("Dependency", "a job that it depends on has not ended", ""),
          clears(
              "BeginTime", "its earliest start has not come, as is usual just after a requeue", ""),
          clears(
              "JobArrayTaskLimit",
              "as many jobs of its array are running as maxParallel allows",
              ""),
          clears("JobHeldUser", "its owner has held it", RELEASE),
          clears(
              "ReqNodeNotAvail.*[Mm]aintenance.*",
              "it would not end before a maintenance",
              "A shorter time limit lets it run before that."),
          clears(
              "ReqNodeNotAvail.*|NodeDown|Nodes.required.*",
              "the nodes that it needs are down, drained, reserved or kept for other jobs",
              "cluster.availability() shows their state."),
          clears("Reservation", "its reservation is not available yet", ""),
          clears("Licenses", "a licence that it asks for is in use", ""),
          clears(
              "Partition(Down|Inactive)",
              "its partition starts no jobs at present",
              "Wait, or use another partition."),
          clears("Prolog|Cleaning", "Slurm is preparing the node", ""),
          stuck(
              "PartitionTimeLimit", "its time limit is longer than the partition allows", ASK_LESS),
          stuck(
              "PartitionNodeLimit",
              "its number of nodes is outside the partition's limits",
              ASK_LESS),
          stuck(
              "PartitionConfig|BadConstraints|MaxMemPerLimit",
              "no node of the partition can give what it asks for",
              ASK_LESS),
          stuck(
              "DependencyNeverSatisfied",
              "a job that it depends on did not succeed",
              "Cancel it, and submit it again after that job has succeeded."),
          stuck(
              "(QOS|Assoc)Max\\w*Per(Job|Node)(Limit)?",
              "it asks for more than one job may have",
              ASK_LESS),
          stuck(
              "QOSMin\\w*",
              "it asks for less than its QOS requires",
              "Cancel it and ask for more, such as a GPU, or use another partition or QOS."),
          stuck(
              "Invalid(Account|QOS)|(Account|QOS)NotAllowed",
              "its account or QOS may not be used there",
              "Cancel it, and name another account, QOS or partition."),
          stuck("JobHeldAdmin", "an administrator has held it", "Ask the site's support."),
          stuck("JobHoldMaxRequeue", "it has been requeued as often as the site allows", RELEASE),
          stuck(
              "ReservationDeleted",
              "its reservation was deleted",
              "Cancel it and submit it again."),
          stuck(
              "(?i).*(requeued.held|held.state)",
              "Slurm held it after it could not be started or was requeued",
              RELEASE),
          clears(
              "(QOS|Assoc)Grp\\w*(?<!Run)(Min(ute)?s?|Wall)(Limit)?",
              "the account has too little of its allotted time left",
              "Ask for less time, use another account, or ask the site's support."),
          clears(
              "(QOS|Assoc|Max)\\w+",
              "you or your account have reached a limit on running jobs",
              "It starts when some of those end."));

  private PendingReasons() {}

  static Meaning meaning(String reason) {
    return MEANINGS.stream()
        .filter(meaning -> meaning.reasons().matcher(reason).matches())
        .findFirst()
        .orElseGet(
            () ->
                clears(
                    "",
                    SlurmValues.isNothing(reason)
                        ? "Slurm has not looked at it yet"
                        : "Slurm keeps it waiting",
                    ""));
  }

  /** Returns the cause with Slurm's own word, or nothing if Slurm gives no reason. */
  static String phrase(Meaning meaning, String reason) {
    return SlurmValues.isNothing(reason) ? "" : meaning.cause() + " (" + reason + ")";
  }

  static boolean isHold(String reason) {
    return reason.matches("JobHeld\\w+|JobHoldMaxRequeue|(?i:.*(requeued.held|held.state))");
  }

  private static Meaning clears(String reasons, String cause, String advice) {
    return new Meaning(Pattern.compile(reasons), false, cause, advice);
  }

  private static Meaning stuck(String reasons, String cause, String advice) {
    return new Meaning(Pattern.compile(reasons), true, cause, advice);
  }
}
