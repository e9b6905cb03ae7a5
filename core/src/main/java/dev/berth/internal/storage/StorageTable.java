package dev.berth.internal.storage;

import dev.berth.Storage;
import dev.berth.StorageArea;
import dev.berth.internal.view.ShortList;
import dev.berth.spi.TextTable;
import dev.berth.spi.Units;
import java.time.Duration;
import java.util.Iterator;
import java.util.List;
import java.util.Optional;
import java.util.OptionalLong;
import java.util.StringJoiner;

/** The areas as they were measured. */
record StorageTable(List<StorageArea> areas, StorageCleaner cleaner) implements Storage {
  record Row(
      String name,
      String path,
      OptionalLong usedBytes,
      OptionalLong quotaBytes,
      OptionalLong freeBytes)
      implements StorageArea {
    @Override
    public String toString() {
      StringJoiner figures = new StringJoiner(", ", ": ", "").setEmptyValue("");
      usedBytes.ifPresent(bytes -> figures.add(Units.formatBytes(bytes) + " used"));
      quotaBytes.ifPresent(bytes -> figures.add(Units.formatBytes(bytes) + " quota"));
      freeBytes.ifPresent(bytes -> figures.add(Units.formatBytes(bytes) + " free"));
      return name + " (" + path + ")" + figures;
    }
  }

  @Override
  public Optional<StorageArea> area(String name) {
    return areas.stream().filter(area -> area.name().equals(name)).findFirst();
  }

  @Override
  public List<String> reclaim() {
    return ShortList.of("PATH", cleaner.reclaim());
  }

  @Override
  public List<String> reclaim(Duration age) {
    return ShortList.of("PATH", cleaner.reclaim(age));
  }

  @Override
  public Iterator<StorageArea> iterator() {
    return areas.iterator();
  }

  @Override
  public String toString() {
    TextTable table = TextTable.of("AREA", "USED", "QUOTA", "FREE", "PATH");
    for (StorageArea area : areas) {
      table.row(
          area.name(),
          size(area.usedBytes()),
          size(area.quotaBytes()),
          size(area.freeBytes()),
          area.path());
    }
    return table.toString();
  }

  private static String size(OptionalLong bytes) {
    return bytes.isPresent() ? Units.formatBytes(bytes.getAsLong()) : "-";
  }
}
