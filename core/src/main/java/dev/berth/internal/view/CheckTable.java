package dev.berth.internal.view;

import dev.berth.Check;
import dev.berth.Diagnosis;
import dev.berth.spi.TextTable;
import java.util.Iterator;
import java.util.List;

/** The findings of a doctor's run. */
public record CheckTable(List<Check> checks) implements Diagnosis {
  public static Diagnosis of(List<? extends Check> checks) {
    return new CheckTable(List.copyOf(checks));
  }

  @Override
  public boolean isHealthy() {
    return checks.stream().noneMatch(check -> check.status() == Check.Status.FAILED);
  }

  @Override
  public Iterator<Check> iterator() {
    return checks.iterator();
  }

  @Override
  public String toString() {
    TextTable table = TextTable.of("CHECK", "STATUS", "DETAIL");
    StringBuilder mends = new StringBuilder();
    for (Check check : checks) {
      table.row(check.name(), check.status(), check.detail());
      if (!check.mend().isEmpty()) {
        mends.append("\n  ").append(check.name()).append(": ").append(check.mend());
      }
    }
    return table + (mends.isEmpty() ? "" : "\n\nTo mend:" + mends);
  }
}
