package dev.berth.condor.internal;

import static java.util.stream.Collectors.groupingBy;
import static java.util.stream.Collectors.toList;

import dev.berth.spi.NodeRow;
import dev.berth.spi.Shell;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.TreeMap;
import java.util.stream.Stream;

/** Gathers the pool's slots into machines. */
final class PoolMachines {
  private static final long MEBIBYTE = 1 << 20;
  private static final String DEVICE = aboutItself(GpuModels.DEVICE_NAME);
  private static final String EACH_DEVICE =
      "join(\",\", evalInEachContext(DeviceName, AvailableGPUs))";
  private static final List<String> ATTRIBUTES =
      List.of(
          "Machine",
          "State",
          "Offline",
          "DynamicSlot",
          "Cpus",
          "TotalCpus",
          "Memory",
          "TotalMemory",
          "GPUs",
          "TotalGPUs",
          DEVICE,
          EACH_DEVICE);

  private PoolMachines() {}

  static List<NodeRow> availability(Shell shell) {
    Map<String, String> models = new LinkedHashMap<>();
    GpuModels.of(shell.profile()).forEach((model, test) -> models.put(model, aboutItself(test)));
    // A partitionable slot advertises what its dynamic slots have left of it. Only they name
    // the GPUs that they have taken.
    List<ClassAd> slots =
        new AdColumns(Stream.concat(ATTRIBUTES.stream(), models.values().stream()).toList())
            .query(shell, "condor_status", "-constraint", "DynamicSlot =!= true || GPUs > 0");
    return rows(slots, models);
  }

  private static String aboutItself(String expression) {
    return expression.replaceAll("(?i)\\bTARGET\\.", "");
  }

  static List<NodeRow> rows(List<ClassAd> slots, Map<String, String> testByModel) {
    return slots.stream()
        .collect(groupingBy(slot -> slot.text("Machine"), TreeMap::new, toList()))
        .values()
        .stream()
        .filter(machine -> !machine.stream().allMatch(slot -> slot.is("DynamicSlot")))
        .map(machine -> row(machine, model(machine, testByModel)))
        .toList();
  }

  private static String model(List<ClassAd> slots, Map<String, String> testByModel) {
    return Stream.concat(
            testByModel.entrySet().stream()
                .filter(model -> slots.stream().anyMatch(slot -> slot.is(model.getValue())))
                .map(Map.Entry::getKey),
            slots.stream().map(slot -> shortName(slot.text(DEVICE))))
        .filter(name -> !name.isEmpty())
        .findFirst()
        .orElse("gpu");
  }

  /** Turns "Quadro RTX 6000" into rtx6000, which as a requested model finds that device again. */
  static String shortName(String device) {
    return device
        .toLowerCase(Locale.ROOT)
        .replaceFirst("^((nvidia|tesla|quadro|geforce) +)+", "")
        .replace(" ", "");
  }

  private static NodeRow row(List<ClassAd> all, String model) {
    List<ClassAd> slots = all.stream().filter(slot -> !slot.is("DynamicSlot")).toList();
    ClassAd first = all.get(0);
    List<ClassAd> free =
        slots.stream().filter(slot -> isIn(slot, "Unclaimed", "Backfill")).toList();
    boolean closed =
        slots.stream().allMatch(slot -> slot.is("Offline") || isIn(slot, "Owner", "Drained"));
    int cpus = sum(free, "Cpus");
    int gpus = first.number("TotalGPUs");
    Map<String, Integer> total = countByModel(all);
    Map<String, Integer> available = countByModel(free);
    boolean mixed = total.size() > 1;
    total.keySet().forEach(kind -> available.putIfAbsent(kind, 0));
    String state;
    if (closed) {
      state = first.is("Offline") ? "offline" : first.text("State").toLowerCase(Locale.ROOT);
    } else {
      state = cpus == 0 ? "allocated" : cpus < first.number("TotalCpus") ? "mixed" : "idle";
    }
    return new NodeRow(
        first.text("Machine"),
        state,
        !closed,
        List.of(),
        mixed ? available : Map.of(model, sum(free, "GPUs")),
        mixed ? total : gpus == 0 ? Map.of() : Map.of(model, gpus),
        cpus,
        first.number("TotalCpus"),
        sum(free, "Memory") * MEBIBYTE,
        first.number("TotalMemory") * MEBIBYTE);
  }

  private static Map<String, Integer> countByModel(List<ClassAd> slots) {
    Map<String, Integer> counts = new TreeMap<>();
    slots.stream()
        .flatMap(slot -> Stream.of(slot.text(EACH_DEVICE).split(",", -1)))
        .filter(name -> !name.isEmpty())
        .forEach(name -> counts.merge(shortName(name), 1, Integer::sum));
    return counts;
  }

  private static boolean isIn(ClassAd slot, String... states) {
    return List.of(states).contains(slot.text("State"));
  }

  private static int sum(List<ClassAd> slots, String attribute) {
    return slots.stream().mapToInt(slot -> slot.number(attribute)).sum();
  }
}
