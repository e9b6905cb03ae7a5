package dev.berth.testkit.notebook;

import static java.util.concurrent.TimeUnit.SECONDS;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertNotNull;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import dev.berth.Notebook;
import java.net.URI;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.net.http.HttpResponse;
import java.net.http.WebSocket;
import java.time.Duration;
import java.util.Map;
import java.util.UUID;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.CompletionStage;
import java.util.concurrent.LinkedBlockingQueue;

/** Speaks to a notebook as a browser does, knowing only its URL. */
final class JupyterClient {
  private static final ObjectMapper JSON = new ObjectMapper();
  private static final Duration PATIENCE = Duration.ofMinutes(2);

  private final HttpClient http =
      HttpClient.newBuilder()
          .version(HttpClient.Version.HTTP_1_1)
          .proxy(HttpClient.Builder.NO_PROXY)
          .build();
  private final URI url;

  JupyterClient(Notebook notebook) {
    url = notebook.url();
  }

  private URI withToken(String path) {
    return url.resolve(path + "?" + url.getQuery());
  }

  HttpResponse<String> get(String path) throws Exception {
    return send(HttpRequest.newBuilder(withToken(path)));
  }

  int statusWithoutToken(String path) throws Exception {
    return send(HttpRequest.newBuilder(url.resolve(path))).statusCode();
  }

  HttpResponse<String> post(String path) throws Exception {
    return send(
        HttpRequest.newBuilder(withToken(path)).POST(HttpRequest.BodyPublishers.ofString("{}")));
  }

  private HttpResponse<String> send(HttpRequest.Builder request) throws Exception {
    return http.send(request.timeout(PATIENCE).build(), HttpResponse.BodyHandlers.ofString());
  }

  String startKernel() throws Exception {
    HttpResponse<String> reply = post("api/kernels");
    assertEquals(201, reply.statusCode(), reply.body());
    return JSON.readTree(reply.body()).get("id").asText();
  }

  /** Starts a cell, and returns the first line that it prints. The cell may go on. */
  String firstLine(String kernel, String code) throws Exception {
    Messages messages = new Messages();
    URI channels =
        URI.create(
            withToken("api/kernels/" + kernel + "/channels").toString().replaceFirst("http", "ws"));
    WebSocket socket =
        http.newWebSocketBuilder()
            .buildAsync(channels, messages)
            .get(PATIENCE.toSeconds(), SECONDS);
    try {
      String id = UUID.randomUUID().toString();
      Map<String, Object> request =
          Map.of(
              "channel", "shell",
              "header",
                  Map.of(
                      "msg_id", id, "session", id, "msg_type", "execute_request", "version", "5.3"),
              "parent_header", Map.of(),
              "metadata", Map.of(),
              "content", Map.of("code", code, "silent", false));
      socket.sendText(JSON.writeValueAsString(request), true).join();
      StringBuilder printed = new StringBuilder();
      while (printed.indexOf("\n") < 0) {
        String text = messages.whole.poll(PATIENCE.toSeconds(), SECONDS);
        assertNotNull(text, "the cell printed no line");
        JsonNode message = JSON.readTree(text);
        if (message.at("/msg_type").asText().equals("error")) {
          throw new AssertionError(message.get("content").toString());
        }
        if (message.at("/content/name").asText().equals("stdout")) {
          printed.append(message.at("/content/text").asText());
        }
      }
      return printed.substring(0, printed.indexOf("\n"));
    } finally {
      socket.abort();
    }
  }

  private static final class Messages implements WebSocket.Listener {
    final BlockingQueue<String> whole = new LinkedBlockingQueue<>();
    private final StringBuilder parts = new StringBuilder();

    @Override
    public CompletionStage<?> onText(WebSocket socket, CharSequence part, boolean last) {
      parts.append(part);
      if (last) {
        whole.add(parts.toString());
        parts.setLength(0);
      }
      socket.request(1);
      return null;
    }
  }
}
