package headroom.spark;

import java.util.Locale;

/**
 * What a failure's text says about memory. The classifier in internal/spark/sparklog has the same
 * rules, and both are tested against signatures.json.
 */
enum Signature {
  HEAP,
  /** A JVM ran out of some memory: all that exit status 52 says. */
  JVM,
  EXECUTION,
  DIRECT,
  OFF_HEAP,
  PYTHON,
  /** Killed for passing its container's memory limit. */
  CONTAINER,
  DRIVER,
  /** Looks like a lack of memory, but is a limit that more memory does not move. */
  UNFIXABLE,
  EVICTION,
  /** A kill or a loss that a lack of memory may or may not have caused. */
  AMBIGUOUS,
  NONE;

  /** Classifies a whole stack trace with its causes, or a loss reason, in linear time. */
  static Signature of(String text) {
    return new Scan(text).signature();
  }

  /** Whether this is positive evidence that an executor needed more memory. */
  boolean isMemory() {
    return compareTo(CONTAINER) <= 0; // Those are declared first.
  }

  /** The line of text that matched this signature, or else its first line, cut to size. */
  String evidence(String text) {
    Scan scan = new Scan(text);
    String line = this != NONE && scan.signature() == this ? scan.evidence : scan.firstLine;
    int end = Math.min(line.length(), Scan.EVIDENCE_LENGTH);
    boolean splitsPair = end > 0 && Character.isHighSurrogate(line.charAt(end - 1));
    return line.substring(0, splitsPair ? end - 1 : end);
  }

  @Override
  public String toString() {
    return name().toLowerCase(Locale.ROOT);
  }
}
