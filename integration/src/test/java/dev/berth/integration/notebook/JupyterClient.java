package dev.berth.integration.notebook;

import static java.util.concurrent.TimeUnit.SECONDS;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertNotNull;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import dev.berth.Notebook;
import java.io.EOFException;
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
        HttpRequest.newBuilder(withToken(path))
            .POST(HttpRequest.BodyPublishers.ofString("{\"path\": \"\"}")));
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
    try (Tab tab = new Tab(kernel)) {
      tab.send("shell", "execute_request", Map.of("code", code, "silent", false));
      StringBuilder printed = new StringBuilder();
      while (printed.indexOf("\n") < 0) {
        JsonNode message = tab.receive();
        if (message.at("/msg_type").asText().equals("error")) {
          throw new AssertionError(message.get("content").toString());
        }
        if (message.at("/content/name").asText().equals("stdout")) {
          printed.append(message.at("/content/text").asText());
        }
      }
      return printed.substring(0, printed.indexOf("\n"));
    }
  }

  /** Sends what an editor sends by itself, and waits until the kernel has dealt with each. */
  void poll(String kernel) throws Exception {
    try (Tab tab = new Tab(kernel)) {
      tab.ask("debug_request", Map.of("type", "request", "seq", 1, "command", "debugInfo"));
      tab.ask("usage_request", Map.of());
    }
  }

  /** One connection to a kernel. */
  private final class Tab implements AutoCloseable {
    private final Messages messages = new Messages();
    private final WebSocket socket;

    Tab(String kernel) throws Exception {
      String channels = withToken("api/kernels/" + kernel + "/channels").toString();
      socket =
          http.newWebSocketBuilder()
              .buildAsync(URI.create(channels.replaceFirst("http", "ws")), messages)
              .get(PATIENCE.toSeconds(), SECONDS);
    }

    String send(String channel, String type, Map<String, Object> content) throws Exception {
      String id = UUID.randomUUID().toString();
      Map<String, Object> request =
          Map.of(
              "channel", channel,
              "header", Map.of("msg_id", id, "session", id, "msg_type", type, "version", "5.3"),
              "parent_header", Map.of(),
              "metadata", Map.of(),
              "content", content);
      socket.sendText(JSON.writeValueAsString(request), true).join();
      return id;
    }

    void ask(String type, Map<String, Object> content) throws Exception {
      String id = send("control", type, content);
      JsonNode message;
      do {
        message = receive();
      } while (!message.at("/parent_header/msg_id").asText().equals(id)
          || !message.at("/content/execution_state").asText().equals("idle"));
    }

    JsonNode receive() throws Exception {
      String text = messages.receive();
      if (text.isEmpty()) {
        throw new EOFException("the kernel's connection has closed");
      }
      return JSON.readTree(text);
    }

    @Override
    public void close() {
      socket.abort();
    }
  }

  private static final class Messages implements WebSocket.Listener {
    private final BlockingQueue<String> whole = new LinkedBlockingQueue<>();
    private final StringBuilder parts = new StringBuilder();

    /** Returns the next message, or an empty one at the connection's end. */
    String receive() throws InterruptedException {
      String text = whole.poll(PATIENCE.toSeconds(), SECONDS);
      assertNotNull(text, "the kernel says nothing more");
      return text;
    }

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

    @Override
    public CompletionStage<?> onClose(WebSocket socket, int status, String reason) {
      whole.add("");
      return null;
    }

    @Override
    public void onError(WebSocket socket, Throwable error) {
      whole.add("");
    }
  }
}
