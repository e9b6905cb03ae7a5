package dev.berth.condor.internal;

import com.fasterxml.jackson.core.JsonFactory;
import com.fasterxml.jackson.core.JsonParser;
import com.fasterxml.jackson.core.JsonToken;
import com.fasterxml.jackson.core.json.JsonReadFeature;
import java.io.IOException;
import java.io.StringReader;
import java.util.HashMap;
import java.util.Map;
import javax.xml.stream.XMLInputFactory;
import javax.xml.stream.XMLStreamException;
import javax.xml.stream.XMLStreamReader;

/**
 * Reads the plain attributes of one XML or JSON event, and skips nested ads and lists. A damaged
 * event has no attributes, so that it changes no job's state and the log is read on.
 */
final class EventAds {
  private static final ClassAd DAMAGED = new ClassAd(Map.of());
  private static final JsonFactory JSON =
      JsonFactory.builder()
          .enable(JsonReadFeature.ALLOW_UNESCAPED_CONTROL_CHARS)
          .enable(JsonReadFeature.ALLOW_BACKSLASH_ESCAPING_ANY_CHARACTER)
          // logs.sh may filter out an event's last line.
          .enable(JsonReadFeature.ALLOW_TRAILING_COMMA)
          .build();

  private EventAds() {}

  static ClassAd fromJson(String text) {
    Map<String, String> values = new HashMap<>();
    try (JsonParser json = JSON.createParser(text)) {
      json.nextToken();
      while (json.nextToken() == JsonToken.FIELD_NAME) {
        String name = json.currentName();
        if (json.nextToken().isScalarValue()) {
          values.putIfAbsent(name, json.getText().replaceAll("[\b\f\n\r\t]", " "));
        }
        json.skipChildren();
      }
      return new ClassAd(values);
    } catch (IOException malformed) {
      return DAMAGED;
    }
  }

  /** Reads {@code <c><a n="Proc"><i>0</i></a>...</c>}. */
  static ClassAd fromXml(String text) {
    XMLInputFactory factory = XMLInputFactory.newDefaultFactory();
    factory.setProperty(XMLInputFactory.SUPPORT_DTD, false);
    factory.setProperty(XMLInputFactory.IS_SUPPORTING_EXTERNAL_ENTITIES, false);
    // XML allows no control characters, and a hold reason may quote any output.
    String legal = text.replaceAll("[\\p{Cntrl}&&[^\n\t]]", " ");
    Map<String, String> values = new HashMap<>();
    try {
      XMLStreamReader xml = factory.createXMLStreamReader(new StringReader(legal));
      xml.nextTag();
      while (xml.nextTag() == XMLStreamReader.START_ELEMENT) {
        readAttribute(xml, values);
      }
      return new ClassAd(values);
    } catch (XMLStreamException malformed) {
      return DAMAGED;
    }
  }

  /** Reads from an {@code <a>} to its {@code </a>}. */
  private static void readAttribute(XMLStreamReader xml, Map<String, String> values)
      throws XMLStreamException {
    String name = xml.getAttributeValue(null, "n");
    for (int depth = 1; depth > 0; ) {
      xml.next();
      String type = xml.isStartElement() && depth == 1 ? xml.getLocalName() : "";
      switch (type) {
        case "s", "i", "r" -> values.putIfAbsent(name, xml.getElementText());
        case "b" -> {
          values.putIfAbsent(name, String.valueOf("t".equals(xml.getAttributeValue(null, "v"))));
          depth++;
        }
        default -> depth += xml.isStartElement() ? 1 : xml.isEndElement() ? -1 : 0;
      }
    }
  }
}
