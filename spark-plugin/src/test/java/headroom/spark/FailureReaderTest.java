package headroom.spark;

import static org.junit.jupiter.api.Assertions.assertEquals;

import java.io.IOException;
import java.time.Duration;
import java.util.concurrent.Future;
import org.junit.jupiter.api.Test;

/** An OOM that ends an executor ends all its tasks, and each learns of it differently. */
class FailureReaderTest extends Timeline {
  private static final String HEAP_LINE = "java.lang.OutOfMemoryError: Java heap space";

  /** The thrower need not be the hog, and the last to be reported lost did not run alone. */
  @Test
  void allWhoSharedTheExecutorGetTheCheapRung() {
    start();
    ScriptedExecutor executor = join();
    submit(3);
    executor.task(1).raise(HEAP_FULL);
    pass(Duration.ofSeconds(30));
    executor.task(0).raise(new IllegalStateException("Shutdown in progress"));
    pass(Duration.ofSeconds(30));
    executor.die(JVM_OOM);

    assertMoves(
        "1 climbs to double_cpus after heap",
        "0 climbs to double_cpus after heap",
        "2 climbs to double_cpus after heap");
  }

  @Test
  void whenNoneReportsTheErrorTheExitStatusIsEnough() {
    start();
    submit(2);
    join().die(JVM_OOM);
    assertEquals("0@double_cpus 1@double_cpus", join().running());
  }

  @Test
  void tasksOnOtherExecutorsAreNotBlamed() {
    start();
    ScriptedExecutor dying = join();
    ScriptedExecutor healthy = join();
    submit(4);
    dying.task(0).raise(HEAP_FULL);
    healthy.task(1).raise(BUG);
    assertMoves("0 climbs to double_cpus after heap");
  }

  /** The neighbours see only status 52, which by itself would earn them a rung. */
  @Test
  void anErrorThatMemoryCannotFixEarnsNobodyAnything() {
    start();
    Future<Void> job = submit(3);
    for (int failure = 0; failure < 4; failure++) {
      ScriptedExecutor executor = join();
      assertEquals("0 1 2", executor.running());
      executor.task(0).raise(NO_THREADS);
      executor.die(JVM_OOM);
    }

    assertAborted(job, "failed 4 times");
    assertMoves();
  }

  @Test
  void anErrorIsFoundBeneathItsWrappers() {
    start();
    ScriptedExecutor executor = join();
    submit(2);
    executor.task(0).raise(new IOException("cannot write", new RuntimeException(HEAP_FULL)));

    assertMoves("0 climbs to double_cpus after heap");
    assertEquals("1", executor.running());
  }

  /** On YARN a full heap ends in status 143 with no exception, just as an eviction does. */
  @Test
  void anExecutorsReportMakesItsKillEvidenceOfMemory() {
    start();
    submit(1);
    ScriptedExecutor executor = join();
    plugin.receive(new String[] {executor.id, HEAP_LINE});
    executor.die(exit(143));

    assertMoves("0 climbs to 2x after heap");
    assertEquals(HEAP_LINE, driver.events(Escalation.class).get(0).evidence);
  }

  @Test
  void aReportCountsOnlyForItsOwnExecutor() {
    start();
    submit(1);
    ScriptedExecutor executor = join();
    plugin.receive(new String[] {join().id, HEAP_LINE});
    plugin.receive(new String[] {"unknown", HEAP_LINE});
    plugin.receive("something else");
    executor.die(exit(143));

    assertMoves("0 stays at base: nothing shows that it ran out of memory");
  }

  @Test
  void aReportOfALimitThatMemoryCannotMoveEarnsNotEvenCpus() {
    start();
    submit(2);
    ScriptedExecutor executor = join();
    plugin.receive(new String[] {executor.id, "java.lang.OutOfMemoryError: Metaspace"});
    executor.die(exit(143));
    assertMoves();
  }

  @Test
  void aReportOfAnythingElseDoesNotHideTheExitStatus() {
    start();
    submit(1);
    ScriptedExecutor executor = join();
    plugin.receive(new String[] {executor.id, "Goodbye"});
    executor.die(JVM_OOM);
    assertMoves("0 climbs to 2x after jvm");
  }

  @Test
  void aLossThatIsNotTheJobsDoingBlamesNoNeighbour() {
    start();
    ScriptedExecutor executor = join();
    submit(2);
    executor.task(0).raise(HEAP_FULL);
    executor.die(PREEMPTED);
    assertMoves("0 climbs to double_cpus after heap");
  }
}
