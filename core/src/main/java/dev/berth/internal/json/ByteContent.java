package dev.berth.internal.json;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.TextNode;
import java.util.Arrays;
import java.util.Base64;

/** Bytes in JSON: a string where they are UTF-8 text, or else {@code {"base64": "..."}}. */
final class ByteContent {
  private ByteContent() {}

  static JsonNode write(byte[] content) {
    String text = new String(content, UTF_8);
    return text.indexOf('\0') < 0 && Arrays.equals(encode(text), content)
        ? TextNode.valueOf(text)
        : JsonText.object().put("base64", Base64.getEncoder().encodeToString(content));
  }

  static byte[] encode(String text) {
    return text.getBytes(UTF_8);
  }

  static byte[] decode(JsonFields fields) {
    // The base64 command breaks its output into lines.
    String digits = fields.requiredText("base64").replace("\n", "").replace("\r", "");
    try {
      return Base64.getDecoder().decode(digits);
    } catch (IllegalArgumentException e) {
      throw fields.bad(
          "base64", "is not Base64. Encode the bytes again, or give text as a string.");
    }
  }
}
