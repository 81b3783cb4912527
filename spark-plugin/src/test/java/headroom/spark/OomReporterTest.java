package headroom.spark;

import static org.junit.jupiter.api.Assertions.assertEquals;

import java.io.File;
import java.io.IOException;
import java.lang.reflect.Proxy;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.Collections;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.CopyOnWriteArrayList;
import org.apache.spark.SparkConf;
import org.apache.spark.api.plugin.PluginContext;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class OomReporterTest {
  private static final String LOG_DIR = "spark.yarn.app.container.log.dir";
  private static final String ERROR = "java.lang.OutOfMemoryError: Java heap space";
  private static final String CAUSE = "#\n# " + ERROR + "\n";
  private static final String KILL =
      "# -XX:OnOutOfMemoryError=\"kill %p\"\n#   Executing /bin/sh -c \"kill 4711\"...\n";
  private static final String GC =
      "[12.345s][info][gc] GC(41) Pause Full (G1 Compaction Pause) 510M->509M(512M) 48.113ms\n";

  @TempDir Path directory;

  private static String times(int count, String text) {
    return String.join("", Collections.nCopies(count, text));
  }

  private File stdout(String text) throws IOException {
    return Files.write(directory.resolve("stdout"), text.getBytes(StandardCharsets.ISO_8859_1))
        .toFile();
  }

  private Optional<String> find(String text) throws IOException {
    return OomReporter.find(stdout(text));
  }

  @AfterEach
  void forgetTheDirectory() {
    System.clearProperty(LOG_DIR);
  }

  @Test
  void theBannerGivesTheError() throws IOException {
    assertEquals(Optional.of(ERROR), find(CAUSE + KILL));
  }

  @Test
  void gcLinesMayComeBeforeWithinAndAfterIt() throws IOException {
    assertEquals(
        Optional.of(ERROR), find(times(20_000, GC) + CAUSE + times(5, GC) + KILL + times(500, GC)));
  }

  @Test
  void theJobsOwnBytesDoNoHarm() throws IOException {
    assertEquals(Optional.of(ERROR), find("\u00ff\u00fe\0 50%\r" + CAUSE + KILL));
  }

  @Test
  void anErrorThatTheExecutorOutlivedIsNotItsCauseOfDeath() throws IOException {
    assertEquals(Optional.empty(), find(CAUSE + "# -XX:OnOutOfMemoryError=\"dump.sh %p\"\n" + GC));
    assertEquals(Optional.empty(), find(ERROR + "\nDumping heap to java_pid4711.hprof ...\n"));
  }

  @Test
  void noOutputIsNoError() throws IOException {
    assertEquals(Optional.empty(), OomReporter.find(directory.resolve("stdout").toFile()));
    assertEquals(Optional.empty(), OomReporter.find(directory.toFile()));
    assertEquals(Optional.empty(), find(""));
  }

  /** Runs the executor's side from start to end, and returns what it told the driver. */
  private List<String> told(String executorId, String enabled) {
    System.setProperty(LOG_DIR, directory.toString());
    SparkConf conf = new SparkConf(false).set(Settings.ENABLED, enabled);
    List<String> words = new CopyOnWriteArrayList<>();
    Object context =
        Proxy.newProxyInstance(
            getClass().getClassLoader(),
            new Class<?>[] {PluginContext.class},
            (self, method, arguments) -> {
              switch (method.getName()) {
                case "conf":
                  return conf;
                case "executorID":
                  return executorId;
                default:
                  return words.addAll(Arrays.asList((String[]) arguments[0]));
              }
            });
    OomReporter plugin = new OomReporter();
    plugin.init((PluginContext) context, Collections.emptyMap());
    plugin.shutdown();
    return words;
  }

  @Test
  void aDyingExecutorTellsTheDriver() throws IOException {
    stdout(CAUSE + KILL);
    assertEquals(Arrays.asList("7", ERROR), told("7", "true"));
  }

  @Test
  void itIsSilentWithNoErrorWhenOffAndInTheDriver() throws IOException {
    assertEquals(Collections.emptyList(), told("7", "true"));
    stdout(CAUSE + KILL);
    assertEquals(Collections.emptyList(), told("7", "false"));
    assertEquals(Collections.emptyList(), told("driver", "true"));
  }
}
