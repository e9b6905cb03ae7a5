package dev.berth.internal.metrics;

import static dev.berth.Refusals.assertBadArgument;
import static dev.berth.Refusals.assertRefused;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import dev.berth.Job;
import dev.berth.JobState;
import dev.berth.Metrics;
import dev.berth.Point;
import dev.berth.internal.util.RandomText;
import java.lang.reflect.Proxy;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.OptionalDouble;
import java.util.Random;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.junit.jupiter.api.Test;

class MetricsViewsTest {
  private final Metrics metrics =
      sweep(
          "{'loss': 0.001}\n{'loss': NaN}",
          "{'loss': 4}\n{'loss': 2}\n{'loss': 0.51234567, 'lr': 1e-5, 'note': '=1+1'}",
          "",
          "{'step': 70, 'loss': -3}\noops\n",
          "{'loss': 'low'}",
          "{'loss': Infinity}",
          "{'loss': -3}");

  /** Makes a sweep whose points have these files, and the rates 8, 9, 10 and so on. */
  private static Metrics sweep(String... files) {
    List<MetricsRow> rows = new ArrayList<>();
    for (String file : files) {
      Map<String, String> point = Map.of("lr", Integer.toString(8 + rows.size()));
      Reported reported = MetricsParserTest.parse(file);
      rows.add(new MetricsRow(job("j" + rows.size()), JobState.RUNNING, point, reported));
    }
    return new JobMetrics(List.of("lr"), rows, Optional.empty());
  }

  /** Makes a job whose id, name and folders are all this word. */
  private static Job job(String word) {
    return (Job)
        Proxy.newProxyInstance(
            Job.class.getClassLoader(), new Class<?>[] {Job.class}, (job, call, with) -> word);
  }

  private static String order(Metrics metrics) {
    return String.join(" ", metrics.jobs().stream().map(Job::id).toList());
  }

  @Test
  void theBestGoesByTheLastValueAndIsNeverNanOrText() {
    assertEquals("j3", metrics.lowest("loss").id());
    assertEquals("j5", metrics.highest("loss").id());
    Metrics few = sweep("{'x': NaN}", "{'x': 'low'}", "", "{'x': 1}");
    assertEquals("j3", few.lowest("x").id());
    assertEquals("j3", few.highest("x").id());
  }

  @Test
  void saysWhyThereIsNoBest() {
    assertRefused(() -> metrics.lowest("los"), "\"los\"", "loss, lr, note", "oops");
    assertRefused(() -> metrics.sortedBy("los"), "\"los\"", "lr, loss, note");
    assertRefused(() -> sweep("{'x': NaN}", "").highest("x"), "are NaN");
    assertRefused(() -> sweep("", "{'x': '0.2500'}").lowest("x"), "are text, such as \"0.2500\"");
    assertRefused(() -> sweep("").sortedBy("x").lowest("x"), "$BERTH_METRICS");
    assertRefused(() -> metrics.succeeded().lowest("loss"), "No job had succeeded");
  }

  @Test
  void sortsNumbersFirstInEitherDirection() {
    assertEquals("j3 j6 j1 j5 j4 j0 j2", order(metrics.sortedBy("loss")));
    assertEquals("j5 j1 j3 j6 j4 j0 j2", order(metrics.sortedByDescending("loss")));
    assertEquals("j5 j6 j0 j1 j3 j2 j4", order(metrics.sortedBy("step")));
    assertEquals("j2 j1 j0", order(sweep("", "", "").sortedByDescending("lr")));
  }

  @Test
  void givesAJobsNumbers() {
    assertEquals(Map.of(70L, -3.0), metrics.series(job("j3"), "loss"));
    assertEquals(Map.of(), metrics.series(job("j2"), "loss"));
    assertEquals(OptionalDouble.of(Double.NaN), metrics.last(job("j0"), "loss"));
    assertEquals(OptionalDouble.empty(), metrics.last(job("j4"), "loss"));
    assertBadArgument(() -> metrics.last(job("other"), "loss"), "not among");
    assertThrows(IllegalStateException.class, () -> metrics.series("loss"));
  }

  @Test
  void printsParametersLastValuesSparklinesAndBadLines() {
    assertEquals(
        """
        Metrics of 7 points
        lr  STATE    STEP  loss           lr           note
        11  RUNNING  70    -3             -            -
        14  RUNNING  0     -3             -            -
        9   RUNNING  2     0.5123    █▄▁  1.000e-05    "=1+1"
        13  RUNNING  0     Infinity       -            -
        12  RUNNING  -     "low"          -            -
        8   RUNNING  1     NaN       ▁!   -            -
        10  RUNNING  -     -              -            -
        1 line could not be read:
          Job "j3" (j3), line 2 is no JSON object: oops""",
        metrics.sortedBy("loss").toString());
  }

  @Test
  void aNoteCountsTheValuesThatWereReplaced() {
    String epoch = "{'step': 0, 'x': 1}\n{'step': 1, 'x': 1}\n{'step': 2, 'x': 1}\n";

    String table = sweep(epoch, epoch.repeat(2), "{'step': 5, 'y': 1}\n".repeat(2)).toString();

    assertTrue(
        table.matches("(?s).*\n4 values were replaced .*\\(j1\\), \"x\"\n.*after a resume.*"),
        table);
  }

  @Test
  void aLargeTablePrintsItsHeadWithTheSortedMetricFirst() {
    String file = "{'a':1,'b':1,'c':1,'d':1,'e':1,'f':1,'g':1}";
    Metrics many = sweep(Collections.nCopies(1000, file).toArray(String[]::new));

    List<String> lines = many.sortedBy("g").toString().lines().toList();

    assertEquals(44, lines.size());
    assertEquals("lr STATE STEP g a b c d e", lines.get(1).replaceAll(" +", " "));
    assertTrue(lines.get(42).contains("960 more") && lines.get(43).contains("6 of 7"));
    assertEquals(1001, many.toCsv().lines().count());
  }

  @Test
  void csvHasDistinctHeadingsAndWholeNumbers() {
    assertEquals(
        List.of(
            "job,lr,state,step,loss,\"lr (metric)\",note",
            "j0,8,RUNNING,1,NaN,,",
            "j1,9,RUNNING,2,0.51234567,1.0E-5,'=1+1",
            "j2,10,RUNNING,,,,",
            "j3,11,RUNNING,70,-3,,"),
        metrics.toCsv().lines().limit(5).toList());
  }

  @Test
  void csvMarksTextThatASpreadsheetWouldChange() {
    for (String text :
        List.of("=A1", "+1", "-x", "@SUM(1)", "007", "1-2", "3:4", "5%", "MAR1", "1".repeat(19))) {
      assertEquals("'" + text + "\r\n", csv(Csv.parameter(text)));
    }
    for (String text : List.of("-0.5", "0", "32G", "t5", "adam", "resnet-50", "may")) {
      assertEquals(text + "\r\n", csv(Csv.parameter(text)));
    }
    assertEquals("\"' =A1\"\r\n", csv(" =A1"));
    assertEquals("'12\r\n", csv("12"));
    assertEquals("'-Infinity\r\n", csv(Double.NEGATIVE_INFINITY));
    assertEquals("\uFEFFü\r\n", csv("ü"));
  }

  @Test
  void csvKeepsAParametersOwnText() {
    for (String text :
        List.of(
            "3.10", "1e5", "1e999", "123456789012345.678", "TRUE", "false", "#N/A", "#DIV/0!")) {
      assertEquals("j,'" + text + ",RUNNING,", csvRowOfParameter(text));
    }
    for (String text : List.of("3.1", "100000", "1.0", "-2", "0.00000001", "#ff0000", "truer")) {
      assertEquals("j," + text + ",RUNNING,", csvRowOfParameter(text));
    }
    Random random = new Random(5);
    for (int i = 0; i < 1000; i++) {
      double number = random.nextGaussian() * Math.pow(10, random.nextInt(-12, 12));
      String text = Point.of("p", number).get("p");
      assertEquals("j," + text + ",RUNNING,", csvRowOfParameter(text));
    }
  }

  private static String csvRowOfParameter(String text) {
    MetricsRow row =
        new MetricsRow(job("j"), JobState.RUNNING, Map.of("p", text), Reported.NOTHING);
    return new MetricsTable(List.of("p"), List.of(), List.of(row)).csv().lines().toList().get(1);
  }

  @Test
  void anyTextIsOneCellThatIsNoFormulaAndCanBeReadBack() {
    Pattern oneCell = Pattern.compile("\uFEFF?+(?:\"((?:[^\"]|\"\")*)\"|([^\",\r\n]*))\r\n");
    Random random = new Random(3);
    for (int i = 0; i < 3000; i++) {
      String text = List.of("", "=", "+", "@").get(i % 4) + RandomText.of(random, 6);
      Matcher cell = oneCell.matcher(csv(text));
      assertTrue(cell.matches(), text);
      String read = cell.group(1) == null ? cell.group(2) : cell.group(1).replace("\"\"", "\"");
      assertFalse(read.matches("(?s)\\s*[-=+@].*"), read);
      assertEquals(text, read.replaceFirst("^'", ""));
    }
  }

  private static String csv(Object cell) {
    Csv csv = new Csv();
    csv.row(List.of(cell));
    return csv.toString();
  }
}
