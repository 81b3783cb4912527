package headroom.spark;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertTrue;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import java.io.IOException;
import java.io.InputStream;
import java.util.Arrays;
import java.util.Collections;
import java.util.EnumSet;
import java.util.Set;
import java.util.stream.Stream;
import java.util.stream.StreamSupport;
import org.junit.jupiter.api.DynamicTest;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.TestFactory;

class SignatureTest {
  private static final String HEAP_ERROR = "java.lang.OutOfMemoryError: Java heap space";

  private static Stream<JsonNode> corpus() throws IOException {
    try (InputStream file = SignatureTest.class.getResourceAsStream("/signatures.json")) {
      JsonNode corpus = new ObjectMapper().readTree(file);
      assertEquals(1, corpus.get("version").asInt());
      return StreamSupport.stream(corpus.get("cases").spliterator(), false);
    }
  }

  private static void check(JsonNode sample) {
    String text = sample.get("text").asText();
    Signature signature = Signature.of(text);
    assertEquals(sample.get("signature").asText(), signature.toString());
    assertEquals(signature, Signature.of(text.replace("\n", "\r\n")));
    assertTrue(text.contains(signature.evidence(text)));
  }

  private static String repeat(String text, int times) {
    return String.join("", Collections.nCopies(times, text));
  }

  @TestFactory
  Stream<DynamicTest> agreesWithTheCorpus() throws IOException {
    return DynamicTest.stream(corpus(), c -> c.get("name").asText(), SignatureTest::check);
  }

  @Test
  void theCorpusHoldsEverySignature() throws IOException {
    Set<Signature> seen = EnumSet.noneOf(Signature.class);
    corpus().forEach(sample -> seen.add(Signature.of(sample.get("text").asText())));
    assertEquals(EnumSet.allOf(Signature.class), seen);
  }

  @Test
  void onlyPositiveEvidenceIsMemory() {
    assertEquals(
        "[heap, jvm, execution, direct, off_heap, python, container]",
        Arrays.toString(Stream.of(Signature.values()).filter(Signature::isMemory).toArray()));
  }

  @Test
  void evidenceIsTheLineThatMatched() {
    String trace = "java.io.IOException: write\n\tat Job.run(Job.java:7)\nCaused by: " + HEAP_ERROR;
    assertEquals("Caused by: " + HEAP_ERROR, Signature.HEAP.evidence(trace));
    assertEquals("java.io.IOException: write", Signature.JVM.evidence(trace));
  }

  @Test
  void evidenceFromALongLineKeepsTheMatch() {
    String line = repeat("word ", 200) + HEAP_ERROR + repeat(" word", 200);
    String evidence = Signature.HEAP.evidence(line);
    assertEquals(300, evidence.length());
    assertTrue(evidence.startsWith("word ") && evidence.contains(HEAP_ERROR));
  }

  @Test
  void aHugeMessageDoesNotHideItsCause() {
    String message = repeat("Error:", 2_000_000);
    String trace = "java.io.IOException: " + message + "\nCaused by: " + HEAP_ERROR;
    assertEquals(Signature.HEAP, Signature.of(trace));
  }

  @Test
  void noTextIsNoSignature() {
    assertEquals(Signature.NONE, Signature.of(null));
    assertEquals("", Signature.NONE.evidence(null));
  }
}
