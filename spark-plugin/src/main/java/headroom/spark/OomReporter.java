package headroom.spark;

import java.io.File;
import java.io.IOException;
import java.io.RandomAccessFile;
import java.nio.charset.StandardCharsets;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.CountDownLatch;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.apache.spark.api.plugin.ExecutorPlugin;
import org.apache.spark.api.plugin.PluginContext;
import org.slf4j.LoggerFactory;

/**
 * The executor's side. On YARN the JVM answers a heap OOM by sending itself SIGTERM, so it exits
 * 143 just as when it is evicted, and Spark reports no exception. But the JVM first says why on its
 * stdout. On the way out, this looks there and tells the driver.
 */
final class OomReporter implements ExecutorPlugin {
  /** Only with a command that kills: the executor may have lived on after any other. */
  private static final Pattern BANNER =
      Pattern.compile(
          "# (java\\.lang\\.OutOfMemoryError: [^\\n]*)\\n(?:[^\\n]*\\n){0,100}?"
              + "# -XX:OnOutOfMemoryError=[^\\n]*kill");

  /** GC logs and the job's own output may follow the banner. */
  private static final int TAIL_BYTES = 256 << 10;

  private static final long TIMEOUT_MS = 5000;
  private static final long PAUSE_MS = 100;

  private final CountDownLatch dying = new CountDownLatch(1);
  private Thread reporter;

  @Override
  public void init(PluginContext context, Map<String, String> extraConf) {
    if (!"true".equalsIgnoreCase(context.conf().get(Settings.ENABLED, "true").trim())
        || "driver".equals(context.executorID())) {
      return;
    }
    // Started now, while there is memory. As a daemon it cannot keep the JVM for a dead driver.
    reporter = new Thread(() -> report(context), "headroom-oom-reporter");
    reporter.setDaemon(true);
    reporter.start();
    // With a full heap Spark's own hook may not get as far as the plugins.
    Runtime.getRuntime().addShutdownHook(new Thread(this::shutdown, "headroom-shutdown"));
  }

  /** Spark closes its connection to the driver only after this. */
  @Override
  public void shutdown() {
    if (reporter != null) {
      dying.countDown();
      try {
        reporter.join(TIMEOUT_MS);
      } catch (InterruptedException e) {
        Thread.currentThread().interrupt();
      }
    }
  }

  private void report(PluginContext context) {
    // A standalone worker writes the file into the executor's working directory.
    File stdout = new File(System.getProperty("spark.yarn.app.container.log.dir", "."), "stdout");
    try {
      dying.await();
      while (!tryToReport(context, stdout)) {
        Thread.sleep(PAUSE_MS);
      }
    } catch (Exception e) {
      LoggerFactory.getLogger(MemoryRetryPlugin.class)
          .warn("Headroom: cannot tell the driver why this executor ends: {}", e.toString());
    }
  }

  /** Returns false while the other tasks still keep the heap full. */
  private static boolean tryToReport(PluginContext context, File stdout) throws Exception {
    try {
      Optional<String> error = find(stdout);
      if (error.isPresent()) {
        // Of the JDK's types alone, since Spark's RPC may not see this jar's classes.
        context.ask(new String[] {context.executorID(), error.get()});
      }
      return true;
    } catch (OutOfMemoryError stillFull) {
      return false;
    }
  }

  /** Returns the error over which the JVM ordered its own death, if it did. */
  static Optional<String> find(File stdout) throws IOException {
    if (!stdout.isFile()) {
      return Optional.empty();
    }
    try (RandomAccessFile file = new RandomAccessFile(stdout, "r")) {
      long length = file.length();
      byte[] tail = new byte[(int) Math.min(length, TAIL_BYTES)];
      file.seek(length - tail.length);
      file.readFully(tail);
      Matcher banner = BANNER.matcher(new String(tail, StandardCharsets.ISO_8859_1));
      return banner.find() ? Optional.of(banner.group(1)) : Optional.empty();
    }
  }
}
