package headroom.spark;

import java.util.Arrays;
import java.util.List;
import java.util.Locale;

/**
 * What a failure's text says about memory. The classifier in internal/sparklog is its twin, and
 * signatures.json holds both to the same answers.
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

  private static final int EVIDENCE_LENGTH = 300;

  /** What Spark says comes early in a line. The rest is data, and may run to megabytes. */
  private static final int LINE_LENGTH = 4096;

  /** The first rule that matches anywhere wins: exclusions, then the most specific. */
  private static final Rule[] RULES = {
    new Rule(
        UNFIXABLE,
        "unable to create native thread",
        "unable to create new native thread",
        "java.lang.OutOfMemoryError: Metaspace",
        "java.lang.OutOfMemoryError: Compressed class space",
        "Requested array size exceeds VM limit",
        "java.lang.OutOfMemoryError: Required array",
        "java.lang.OutOfMemoryError: Required length exceeds",
        "java.lang.OutOfMemoryError: UTF16 String size",
        ": Size exceeds Integer.MAX_VALUE",
        ": Too large frame",
        ": Cannot grow BufferHolder",
        "Kryo serialization failed: Buffer overflow",
        ".KryoException: Buffer overflow",
        "Cannot broadcast the table",
        "error while calling spill()"),
    new Rule(
        DRIVER,
        "is bigger than spark.driver.maxResultSize",
        "Tasks result size has exceeded maxResultSize",
        "Not enough memory to build and broadcast",
        "exitCode: -104",
        "exitCode: 52"),
    new Rule(
        EVICTION,
        "exited unrelated to the running tasks",
        "was preempted",
        "Container preempted by scheduler",
        "Exit status: -100",
        "Exit status: -102",
        "exited because of a YARN event",
        "exited from explicit termination request",
        "was deleted by a user or the framework",
        "Executor decommission:",
        "Finished decommissioning",
        "Executor killed by driver",
        "low on resource: ephemeral-storage",
        "ephemeral local storage usage exceeds",
        "exceeded its local ephemeral storage limit",
        "Usage of EmptyDir volume"),
    // Spark 2 words a kill for virtual memory like one for physical memory, but for this.
    new Rule(AMBIGUOUS, "virtual memory used. Consider boosting"),
    new Rule(
        HEAP,
        "java.lang.OutOfMemoryError: Java heap space",
        "java.lang.OutOfMemoryError: GC overhead limit exceeded"),
    new Rule(
        OFF_HEAP,
        ".ThrowOnOomMemoryTarget$OutOfMemoryException",
        "Not enough spark off-heap execution memory",
        "java.lang.OutOfMemoryError: Unable to allocate"),
    new Rule(
        DIRECT,
        "bytes of direct buffer memory",
        "java.lang.OutOfMemoryError: Direct buffer memory",
        ".OutOfDirectMemoryError",
        "byte(s) of direct memory",
        "retries due to Netty OOM",
        ".arrow.memory.OutOfMemoryException"),
    new Rule(
        EXECUTION,
        ".SparkOutOfMemoryError",
        "[UNABLE_TO_ACQUIRE_MEMORY]",
        "bytes memory to build hash relation",
        "not enough memory to build hash map"),
    new Rule(
        PYTHON, "MemoryError", "._ArrayMemoryError", ".ArrowMemoryError", "OSError: [Errno 12]"),
    new Rule(
        CONTAINER,
        "Container killed by YARN for exceeding physical memory limits",
        "Container killed by YARN for exceeding memory limits",
        "beyond physical memory limits",
        "beyond the 'PHYSICAL' memory limit",
        "Exit status: -104",
        "reason: OOMKilled",
        "Reason: OOMKilled"),
    new Rule(
        JVM,
        "java.lang.OutOfMemoryError",
        "Exception: java.lang.OutOfMemoryError thrown from",
        "Reason: OutOfMemoryError",
        "exited with code 52",
        "exited with exit code 52",
        "Exit status: 52"),
    new Rule(
        AMBIGUOUS,
        "exited with code 137",
        "exited with code 143",
        "exit code 137",
        "exit code 143",
        "exit code: 137",
        "exit code: 143",
        "Exit status: 137",
        "Exit status: 143",
        "exitCode: 137",
        "exitCode: 143",
        "exitCode: -103",
        "Exit status: -103",
        "exceeding virtual memory limits",
        "low on resource: memory",
        "insufficient memory for the Java Runtime Environment",
        "Python worker exited unexpectedly",
        "Executor heartbeat timed out",
        "Remote RPC client disassociated",
        "FetchFailed",
        ".FetchFailedException",
        ".MetadataFetchFailedException"),
  };

  /** These place a lack of memory in the driver. */
  private static final Rule IN_DRIVER =
      new Rule(
          DRIVER,
          "Exception in thread \"main\" java.lang.OutOfMemoryError",
          "User class threw exception: java.lang.OutOfMemoryError",
          "executor driver)",
          "Task serialization failed: java.lang.OutOfMemoryError",
          "Exception while getting task result",
          "container name: spark-kubernetes-driver");

  /** Throwables whose message Spark or the JVM wrote. Any other's may hold a user's text. */
  private static final List<String> TRUSTED =
      Arrays.asList(
          "SparkException",
          "SparkFatalException",
          "SparkOutOfMemoryError",
          "OutOfMemoryError",
          "OutOfDirectMemoryError",
          "FetchFailedException",
          "MetadataFetchFailedException",
          "PythonException",
          "Py4JJavaError",
          "ExecutionException",
          "CompletionException",
          "StreamingQueryException",
          "GlutenException");

  /** Classifies a whole stack trace with its causes, or a loss reason, in linear time. */
  static Signature of(String text) {
    return new Scan(text).signature();
  }

  /** Whether this is positive evidence that an executor needed more memory. */
  boolean isMemory() {
    return compareTo(CONTAINER) <= 0;
  }

  /** The line of text that matched this signature, or else its first line, cut to size. */
  String evidence(String text) {
    Scan scan = new Scan(text);
    String line = this != NONE && scan.signature() == this ? scan.evidence : scan.firstLine;
    int end = Math.min(line.length(), EVIDENCE_LENGTH);
    boolean splitsPair = end > 0 && Character.isHighSurrogate(line.charAt(end - 1));
    return line.substring(0, splitsPair ? end - 1 : end);
  }

  @Override
  public String toString() {
    return name().toLowerCase(Locale.ROOT);
  }

  private static final class Rule {
    final Signature signature;
    final String[] phrases;

    Rule(Signature signature, String... phrases) {
      this.signature = signature;
      this.phrases = phrases;
    }

    /** Where a phrase starts before limit, as whole words and outside quotes, or -1. */
    int find(String line, int limit) {
      for (String phrase : phrases) {
        int at = line.indexOf(phrase);
        for (; at >= 0 && at < limit; at = line.indexOf(phrase, at + 1)) {
          int end = at + phrase.length();
          char before = at == 0 ? ' ' : line.charAt(at - 1);
          boolean starts = !isWord(line.charAt(at)) || " \t(".indexOf(before) >= 0;
          boolean ends =
              end == line.length() || !isWord(line.charAt(end - 1)) || !isWord(line.charAt(end));
          if (starts && ends) {
            return at;
          }
        }
      }
      return -1;
    }
  }

  /** One pass over a text, which leaves out frames, Python source and users' messages. */
  private static final class Scan {
    int best = RULES.length;
    String evidence = "";
    String firstLine = "";
    boolean inDriver;
    boolean inMessage;
    boolean inTraceback;

    Scan(String text) {
      for (int start = 0; text != null && start < text.length(); ) {
        int newline = text.indexOf('\n', start);
        int end = newline < 0 ? text.length() : newline;
        read(text.substring(start, Math.min(end, start + LINE_LENGTH)));
        start = end + 1;
      }
    }

    Signature signature() {
      Signature found = best < RULES.length ? RULES[best].signature : NONE;
      return inDriver && found.isMemory() ? DRIVER : found;
    }

    private void read(String raw) {
      String line = raw.trim();
      if (firstLine.isEmpty()) {
        firstLine = line;
      }
      if (line.isEmpty() || inTraceback && raw.startsWith(" ")) {
        return;
      }
      inTraceback = line.endsWith("Traceback (most recent call last):");
      if (line.startsWith("at ")) {
        inMessage = false;
        // Java 8 reports an array past 2 GB as an OutOfMemoryError with no message.
        if (line.contains(".hugeCapacity(") && best > 0) {
          best = 0;
          evidence = line;
        }
      } else if (!inMessage || inTraceback || line.startsWith("Caused by: ")) {
        int message = userMessage(line);
        inMessage = message >= 0 && !inTraceback;
        match(line, message >= 0 ? message : line.length());
      }
    }

    private void match(String line, int limit) {
      inDriver |= IN_DRIVER.find(line, limit) >= 0;
      for (int rule = 0; rule < best; rule++) {
        int at = RULES[rule].find(line, limit);
        if (at >= 0) {
          best = rule;
          evidence = around(line, at);
        }
      }
    }
  }

  /** Drops whole words from a line's start until a match falls within the length of evidence. */
  private static String around(String line, int at) {
    int from = at - (EVIDENCE_LENGTH - 100);
    return from <= 0 ? line : line.substring(from + line.substring(from, at).indexOf(' ') + 1);
  }

  /** Where the message of the line's first untrusted throwable starts, or -1. */
  private static int userMessage(String line) {
    if (line.contains("VeloxRuntimeError")) {
      return -1; // Gluten's errors pass through RuntimeExceptions on their way out of native code.
    }
    for (int colon = line.indexOf(':'); colon >= 0; colon = line.indexOf(':', colon + 1)) {
      int start = colon;
      while (start > 0 && isWord(line.charAt(start - 1))) {
        start--;
      }
      String name = line.substring(start, colon);
      boolean throwable = name.endsWith("Exception") || name.endsWith("Error");
      if (throwable && !TRUSTED.contains(name)) {
        return colon + 1;
      }
    }
    return -1;
  }

  private static boolean isWord(char c) {
    return c >= 'a' && c <= 'z' || c >= 'A' && c <= 'Z' || c >= '0' && c <= '9' || c == '_';
  }
}
