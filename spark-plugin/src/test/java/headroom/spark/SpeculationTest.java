package headroom.spark;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;

import java.util.concurrent.Future;
import org.apache.spark.scheduler.SparkListenerSpeculativeTaskSubmitted;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

/** Spark may run a second copy of a slow task. */
class SpeculationTest extends Timeline {
  private ScriptedExecutor first;

  @BeforeEach
  void startWithSpeculation() {
    start("speculation=true", "speculation.task.duration.threshold=1ms");
    first = join();
  }

  /** Spark reads the real clock for this, and a task is slow once it has run for a millisecond. */
  private void speculate() {
    long now = System.currentTimeMillis();
    while (System.currentTimeMillis() <= now + 1) {
      Thread.yield();
    }
    driver.scheduler.checkSpeculatableTasks();
    driver.steps.settle();
  }

  /** A retry is slow because it is large. Its copy would be asked for and never placed. */
  @Test
  void anOrdinaryTaskGetsACopyAndARetryDoesNot() {
    submit(2);
    first.task(0).raise(POOL_EMPTY);
    speculate();

    assertEquals("1", join().running());
    assertEquals(1, driver.events(SparkListenerSpeculativeTaskSubmitted.class).size());
  }

  @Test
  void aCopyThatWasDueBeforeTheClimbDoesNotStart() {
    submit(2);
    speculate();
    first.task(0).raise(POOL_EMPTY);

    assertEquals("1", join().running());
    assertEquals("0@double_cpus 1", first.running());
  }

  @Test
  void aRetryWaitsForTheOtherCopyAndIsDroppedIfThatSucceeds() {
    Future<Void> job = submit(1);
    ScriptedExecutor second = join();
    speculate();
    first.task(0).raise(POOL_EMPTY);
    assertFalse(requested().contains("2g"), this::requested);

    second.finish(0);
    assertSucceeded(job);
    assertEquals("", requested());
  }

  @Test
  void twoCopiesThatRunOutOfMemoryClimbOnceAndSpendNothing() {
    Future<Void> job = submit(1);
    ScriptedExecutor second = join();
    speculate();
    assertEquals("0", second.running());
    first.die(JVM_OOM);
    second.die(JVM_OOM);
    assertMoves("0 climbs to 2x after jvm");

    ScriptedExecutor large = grant("2g");
    for (int failure = 0; failure < 3; failure++) {
      large.task(0).raise(BUG);
    }
    large.finish(0);
    assertSucceeded(job);
  }

  @Test
  void aCopyThatFailsAfterTheOtherSucceededClimbsNothing() {
    submit(2);
    ScriptedExecutor second = join();
    speculate();
    first.finish(0);
    second.task(0).raise(POOL_EMPTY);
    assertMoves();
  }
}
