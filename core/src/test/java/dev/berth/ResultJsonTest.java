package dev.berth;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import java.io.IOException;
import java.nio.file.Path;
import java.time.Instant;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class ResultJsonTest {
  private static final String LINE = "echo '\"é\"'; echo no >&2; exit 3";

  @Test
  void aCommandAndAJobTellHowTheyEnded(@TempDir Path folder) throws IOException {
    try (Cluster cluster = Cluster.connect(Profile.local().workDir(folder.toString()))) {
      JobResult result = cluster.submit(JobSpec.of(Berth.cpu(1), LINE)).await();
      JsonNode job = new ObjectMapper().readTree(result.toJson());

      assertThat(cluster.login().run(LINE).toJson())
          .isEqualTo(
              """
              {
                "format": 1,
                "succeeded": false,
                "exitCode": 3,
                "timedOut": false,
                "truncated": false,
                "stdout": "\\"é\\"\\n",
                "stderr": "no\\n"
              }\
              """);
      assertThat(job.get("format").intValue()).isEqualTo(1);
      assertThat(job.get("id").textValue()).isEqualTo(result.id());
      assertThat(job.get("state").textValue()).isEqualTo("FAILED");
      assertThat(job.get("exitCode").intValue()).isEqualTo(3);
      assertThat(job.get("stdout").textValue()).isEqualTo("\"é\"\n");
      assertThat(job.at("/attempts/0/number").intValue()).isEqualTo(1);
      assertThat(Instant.parse(job.at("/attempts/0/started").textValue()))
          .isEqualTo(result.attempts().get(0).started());
    }
  }
}
