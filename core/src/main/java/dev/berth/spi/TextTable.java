package dev.berth.spi;

import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.regex.Pattern;

/** Rows of text in left-aligned columns, two spaces apart. Not thread-safe. */
public final class TextTable {
  // Cells hold other users' job names, which must not break a row or send escape codes.
  private static final Pattern CONTROLS = Pattern.compile("\\p{Cc}+");

  private static final int HEAD_ROWS = 40;

  private final List<List<String>> rows = new ArrayList<>();
  private final int columns;

  private TextTable(int columns) {
    this.columns = columns;
  }

  /** Starts a table with these headings. */
  public static TextTable of(String... headings) {
    return of(List.of(headings));
  }

  /** Starts a table with these headings. */
  public static TextTable of(List<String> headings) {
    return new TextTable(headings.size()).row(headings);
  }

  /** Adds a row with one cell for each heading, and returns this table. */
  public TextTable row(Object... cells) {
    return row(Arrays.asList(cells));
  }

  /** Adds a row with one cell for each heading, and returns this table. */
  public TextTable row(List<?> cells) {
    if (cells.size() != columns) {
      throw new IllegalArgumentException(
          "A row needs " + columns + " cells, and this has " + cells.size() + ".");
    }
    List<String> row =
        cells.stream().map(cell -> CONTROLS.matcher(String.valueOf(cell)).replaceAll(" ")).toList();
    rows.add(row);
    return this;
  }

  /**
   * Like {@link #toString()}, but stops after 40 rows. A last line then counts the rest, and says
   * how to print them.
   *
   * @param printAll Java code that prints every row, such as {@code forEach(System.out::println)}
   */
  public String head(String printAll) {
    int rest = rows.size() - 1 - HEAD_ROWS;
    return rest <= 0
        ? toString()
        : text(rows.subList(0, 1 + HEAD_ROWS))
            + "\n... and "
            + rest
            + " more. To print all: "
            + printAll;
  }

  /**
   * Returns the whole table. Each row starts with a line break, so that the headings line up after
   * JShell's {@code $1 ==>}.
   */
  @Override
  public String toString() {
    return text(rows);
  }

  private String text(List<List<String>> shown) {
    int[] widths = new int[columns];
    for (List<String> row : shown) {
      Arrays.setAll(widths, column -> Math.max(widths[column], width(row.get(column))));
    }
    StringBuilder text = new StringBuilder();
    for (List<String> row : shown) {
      StringBuilder line = new StringBuilder();
      for (int column = 0; column < columns; column++) {
        String cell = row.get(column);
        line.append(cell).append(" ".repeat(widths[column] - width(cell) + 2));
      }
      text.append('\n').append(line.toString().stripTrailing());
    }
    return text.toString();
  }

  private static int width(String cell) {
    return cell.codePointCount(0, cell.length());
  }
}
