package dev.berth;

import static dev.berth.Refusals.assertBadArgument;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalStateException;

import dev.berth.env.Modules;
import dev.berth.env.Venv;
import dev.berth.spi.Layer;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Random;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** The JSON here has ' for ". */
class JsonReadingTest {
  private static final String BY_HAND =
      """
      {'resources': {'gpus': 1, 'memory': '32 GB', 'time': '2h', 'qos': null},
       'command': {'shell': 'python train.py', 'project': {'folder': '.'},
         'stdin': {'base64': 'AA\\nAA'},
         'environment': [{'kind': 'modules', 'load': ['gcc cuda']}, {'kind': 'venv'}]},
       'maxAttempts': 3, 'warningSignal': 'sigterm', 'warningTime': '0:05:00'}
      """
          .replace('\'', '"');

  @Test
  void readsWhatAPersonWroteAndNotepadSaved() {
    Command command =
        Command.shell("python train.py")
            .from(Project.at(Path.of("")))
            .stdin(new byte[3])
            .in(Modules.load("gcc", "cuda").then(Venv.of()));

    assertThat(JobSpec.fromJson("\uFEFF" + BY_HAND.replace("\n", "\r\n")))
        .isEqualTo(
            JobSpec.of(Berth.gpu(1).memory("32G").time("2h"), command)
                .resumable(3)
                .warningSignal("TERM")
                .warningTime(Duration.ofMinutes(5)));
  }

  @Test
  void onlyTheCommandIsRequired() {
    assertThat(spec("{'command': 'date'}")).isEqualTo(JobSpec.of(Resources.none(), "date"));
    assertThat(Resources.fromJson("{}")).isEqualTo(Resources.none());
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      quoteCharacter = '`',
      textBlock =
          """
          ` `                                                  | one object           | toJson()
          [{}]                                                 | one object           | toJson()
          {'format': 2, 'new': 1}                              | 'format' is 2        | Upgrade Berth
          {'format': '1'}                                      | 'format'             | Write 'format': 1
          {'command': 'a'} {}                                  | column 16            | Remove that text
          {'command': 'a',}                                    | line 1               | commas
          {'command': {'shell': 'a', 'directory': 'C:\\Users'}} | 'command.directory'  | as \\\\
          {'resources': {'cpus': 1, 'cpus': 2}}                | 'resources.cpus'     | Keep one
          {'comand': 'a'}                                      | 'command' is missing | [comand]
          {'command': 'a', 'resources': {'gpu': 1}}            | 'resources.gpu'      | mean 'gpus'
          {'command': 'a', 'resources': {'gpus': '1'}}         | 'resources.gpus'     | no quotes
          {'command': 'a', 'resources': {'gpus': 1.5}}         | 'resources.gpus'     | whole number
          {'command': 'a', 'resources': {'gpus': 4294967297}}  | 'resources.gpus'     | up to
          {'command': 'a', 'resources': {'gpus': -1}}          | 'resources.gpus'     | 0 or more
          {'command': 'a', 'resources': {'gpuModel': 'a100'}}  | 'resources.gpuModel' | Add 'gpus'
          {'command': 'a', 'resources': {'memory': 32}}        | 'resources.memory'   | '32G'
          {'command': 'a', 'resources': {'time': '1:30'}}      | 'resources.time'     | '1h30m'
          {'command': 'a', 'resources': {'time': 'P1M'}}       | 'resources.time'     | 'PT1H30M'
          {'command': 'a', 'maxAttempts': 0}                   | 'maxAttempts'        | 2 attempts
          {'command': 'a', 'mailOnEnd': 'a b'}                 | 'mailOnEnd'          | name@example.org
          {'command': 'a', 'after': ['../x']}                  | 'after'              | id()
          {'command': 'a', 'afterEnd': [12345]}                | 'afterEnd'           | strings
          {'command': 'a', 'resources': {'time': '1m'}, 'warningTime': '2m'} | 'warningTime' | before the time limit
          """)
  void aBadSpecIsRefusedWithTheFieldAndTheMend(String json, String field, String mend) {
    assertBadArgument(() -> spec(json), quoted(field), quoted(mend));
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      quoteCharacter = '`',
      textBlock =
          """
          'argv': ['a']                                       | argv'                     | Keep one
          'timeout': '1h'                                     | timeout'                  | Resources.time
          'timeout': 'PT2562047788015215H'                    | timeout'                  | smaller
          'env': {'A-B': 'x'}                                 | env.A-B'                  | letters
          'env': {'EPOCHS': 3}                                | env.EPOCHS'               | double quotes
          'env': {'A': '\\u0000'}                              | env.A'                    | stdin
          'secretEnv': {'A': 'x'}                             | secretEnv'                | secretEnv(name, value)
          'env': {'A': 'x'}, 'secrets': ['A']                 | secrets'                  | Keep one
          'onEach': 'cpu'                                     | onEach'                   | 'node' or 'gpu'
          'stdin': {'base64': '!'}                            | stdin.base64'             | Encode
          'project': {'folder': ''}                           | project.folder'           | '.'
          'environment': {'kind': 'java.lang.Thread'}         | environment.kind'         | [conda, modules,
          'environment': {'kind': 'apptainer'}                | environment.kind'         | berth-apptainer
          'environment': [{'kind': 'modules'}]                | environment[0]'           | 'load'
          'environment': [{'kind': 'conda'}]                  | environment[0]'           | 'named'
          'environment': [{'kind': 'venv', 'pakages': []}]    | environment[0].pakages'   | mean 'packages'
          'environment': {'kind': 'venv', 'files': {'a': ''}} | environment'              | 'requirements.txt'
          'environment': {'kind': 'venv', 'files': {'../a': ''}} | environment.files.../a' | relative name
          'environment': {'kind': 'venv', 'localFolders': ['.']} | environment.localFolders' | Keep both
          'environment': {'kind': 'venv', 'existing': 'v', 'python': 'p'} | environment.python' | used as it is
          'environment': {'kind': 'venv', 'existing': 'v', 'packages': ['p']} | environment' | Keep one
          """)
  void aBadCommandIsRefusedWithTheFieldAndTheMend(String fields, String field, String mend) {
    assertBadArgument(
        () -> spec("{'command': {'shell': 'a', " + fields + "}}"),
        quoted("'command." + field),
        quoted(mend));
  }

  @Test
  void damagedTextIsReadOrRefusedAndNothingElse() {
    Random random = new Random(16);
    List<String> pieces = List.of("", "{", "}", "[", "]", "\"", ",", ":", "null", "0", "\\", "-");
    int refused = 0;
    for (int round = 0; round < 1000; round++) {
      int at = random.nextInt(BY_HAND.length());
      String json =
          new StringBuilder(BY_HAND)
              .replace(at, at + random.nextInt(12), pieces.get(random.nextInt(pieces.size())))
              .toString();
      JobSpec read;
      try {
        read = JobSpec.fromJson(json);
      } catch (IllegalArgumentException e) {
        assertThat(e).hasMessageContaining("JSON").hasMessageNotContaining("field \"\":");
        refused++;
        continue;
      }
      assertThat(JobSpec.fromJson(read.toJson())).as(json).isEqualTo(read);
    }
    assertThat(refused).isBetween(1, 999);
  }

  @Test
  void aFolderOfAnotherSystemIsRead() {
    for (String folder : List.of("C:\\\\Users\\\\me\\\\code", "\\\\\\\\server\\\\share\\\\code")) {
      assertThat(inFolder(folder).toJson()).contains("\"folder\": \"" + folder + "\"");
    }
    // No system can hold half of a surrogate pair beside these signs.
    assertThat(inFolder("/home/me/a:*?\\ud800").project()).isPresent();
  }

  @Test
  void aLayerWithNoFormatIsNamed() {
    Layer own =
        (site, outer) -> {
          throw new AssertionError();
        };

    assertThatIllegalStateException()
        .isThrownBy(Command.shell("a").in(Venv.of().then(own))::toJson)
        .withMessageContainingAll("JsonReadingTest", "Layer.jsonFormat()");
  }

  @Test
  void otherResourcesMustLeaveRoomForTheWarning() {
    JobSpec spec = JobSpec.of(Berth.cpu(1).time("1h"), "a").warningTime(Duration.ofMinutes(10));

    assertBadArgument(() -> spec.resources(Berth.cpu(1).time("5m")), "before the time limit");
  }

  private static Command inFolder(String folder) {
    return Command.fromJson(quoted("{'shell': 'a', 'project': {'folder': '" + folder + "'}}"));
  }

  private static JobSpec spec(String json) {
    return JobSpec.fromJson(quoted(json));
  }

  private static String quoted(String text) {
    return text.replace('\'', '"');
  }
}
