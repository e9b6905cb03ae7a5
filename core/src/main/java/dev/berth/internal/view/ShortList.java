package dev.berth.internal.view;

import dev.berth.spi.TextTable;
import java.util.AbstractList;
import java.util.List;
import java.util.RandomAccess;

/** A long list that prints as the head of a table with one column. It cannot be changed. */
public final class ShortList<T> extends AbstractList<T> implements RandomAccess {
  static final String PRINT_ALL = "forEach(System.out::println)";

  private static final int MOST_ON_ONE_LINE = 10;

  private final String heading;
  private final List<T> items;

  private ShortList(String heading, List<T> items) {
    this.heading = heading;
    this.items = items;
  }

  /** Returns a list with these items. One of a few prints as any list does. */
  public static <T> List<T> of(String heading, List<T> items) {
    return items.size() <= MOST_ON_ONE_LINE ? items : new ShortList<>(heading, items);
  }

  @Override
  public T get(int index) {
    return items.get(index);
  }

  @Override
  public int size() {
    return items.size();
  }

  @Override
  public String toString() {
    TextTable table = TextTable.of(heading);
    items.forEach(item -> table.row(String.valueOf(item)));
    return table.head(PRINT_ALL);
  }
}
