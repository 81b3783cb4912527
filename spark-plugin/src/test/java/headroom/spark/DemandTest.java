package headroom.spark;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertTrue;

import java.time.Duration;
import java.util.Arrays;
import java.util.concurrent.Future;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** What dynamic allocation asks of the cluster. */
class DemandTest extends Timeline {
  private static final Duration IDLE = Duration.ofHours(2);

  /** An idle base executor would be kept for the task, in the room that the large one needs. */
  @Test
  void demandMovesToTheLargeProfileAndBack() {
    start();
    Future<Void> job = submit(shuffled(1, 8));
    assertEquals("1g=1", requested());

    grant("1g").task(0).raise(POOL_EMPTY);
    assertEquals("2g=1", requested());
    ScriptedExecutor large = grant("2g");
    assertEquals("2g=1", requested());

    large.finish(0);
    assertEquals("1g=2", requested());
    driver.executors.get(0).drain();
    assertSucceeded(job);
    assertEquals("", requested());
  }

  @Test
  void idleExecutorsOfBothSizesAreLetGo() {
    start();
    ScriptedExecutor base = join();
    submit(1);
    base.task(0).raise(POOL_EMPTY);
    ScriptedExecutor large = grant("2g");
    pass(IDLE);
    requested();
    assertEquals(Arrays.asList(base.id), driver.backend.killed);

    large.finish(0);
    pass(IDLE);
    requested();
    assertEquals(Arrays.asList(base.id, large.id), driver.backend.killed);
  }

  @Test
  void retriesWithMoreCpusAskForMoreBaseExecutors() {
    start();
    submit(4);
    assertEquals("1g=1", requested());
    grant("1g").die(JVM_OOM);
    assertEquals("1g=2", requested());
    grant("1g").die(JVM_OOM);
    assertEquals("1g=3", requested());
  }

  /** Spark applies both settings to each profile. */
  @ParameterizedTest
  @ValueSource(strings = {"minExecutors", "initialExecutors"})
  void aJobOfFiftyExecutorsGetsOneLargeOneAndGivesItBack(String setting) {
    start("dynamicAllocation." + setting + "=50");
    submit(1);
    join().die(JVM_OOM);
    assertTrue(requested().endsWith("2g=1"), this::requested);

    ScriptedExecutor large = grant("2g");
    large.finish(0);
    pass(IDLE);
    assertFalse(requested().contains("2g"), this::requested);
    assertEquals(Arrays.asList(large.id), driver.backend.killed);
  }

  @ParameterizedTest
  @CsvSource({"4, 1", "1, 1", "4, 0.3", "7, 0.9"})
  void theMinimumStillHoldsForBaseExecutors(int cores, double ratio) {
    start(
        "dynamicAllocation.minExecutors=3",
        "executor.cores=" + cores,
        "dynamicAllocation.executorAllocationRatio=" + ratio);
    submit(1);
    join().die(JVM_OOM);
    for (int idle = 0; idle < 5; idle++) {
      join();
    }
    assertEquals("1g=3 2g=1", requested());

    grant("2g").finish(0);
    pass(IDLE);
    assertEquals("1g=3", requested());
    assertEquals(2 + 1, driver.backend.killed.size());
  }

  @ParameterizedTest
  @CsvSource({
    "headroom.maxScale=4, 6",
    "headroom.maxLargeExecutors=2, 2",
    "dynamicAllocation.maxExecutors=8, 4",
    "dynamicAllocation.maxExecutors=1, 1"
  })
  void largeExecutorsAreLimitedAndTheirTasksTakeTurns(String setting, int limit) {
    start(ONE_CORE, setting);
    Future<Void> job = submit(6);
    for (int task = 0; task < 6; task++) {
      join().die(JVM_OOM);
    }
    assertEquals("2g=" + limit, requested());

    ScriptedExecutor large = grant("2g");
    assertEquals("2g=" + limit, requested());
    large.drain();
    assertSucceeded(job);
  }

  @Test
  void cancellingAJobEndsItsDemand() {
    start();
    Future<Void> job = submit(1);
    join().die(JVM_OOM);
    assertEquals("2g=1", requested());

    job.cancel(true);
    driver.steps.settle();
    submit(1);
    assertEquals("1g=1", requested());
  }

  @Test
  void abortingAStageEndsItsDemand() {
    start(ONE_CORE);
    Future<Void> job = submit(2);
    join().die(JVM_OOM);
    assertEquals("1g=1 2g=1", requested());

    ScriptedExecutor executor = join();
    for (int failure = 0; failure < 4; failure++) {
      executor.task(1).raise(BUG);
    }
    assertAborted(job, "failed 4 times");
    assertEquals("", requested());
  }

  @Test
  void aResubmittedStageDoesNotAskTwice() {
    start(ONE_CORE);
    ScriptedExecutor mapper = join();
    submit(shuffled(1, 2));
    mapper.finish(0);
    join().die(JVM_OOM);
    mapper.task(0).failToFetch(MISSING);
    resubmit();
    assertEquals("1g=1 2g=1", requested());
  }

  @Test
  void aPartitionThatAnEarlierAttemptCompletesEndsItsDemand() {
    start(ONE_CORE);
    ScriptedExecutor slow = join();
    ScriptedExecutor other = join();
    Future<Void> job = submit(shuffled(1, 2));
    slow.finish(0);
    other.task(1).failToFetch(MISSING);
    resubmit();
    join();
    other.task(0).raise(POOL_EMPTY);
    assertTrue(requested().endsWith("2g=1"), this::requested);

    slow.finish(0);
    assertFalse(job.isDone());
    assertFalse(requested().contains("2g"), this::requested);
  }

  @Test
  void aTaskThatFailsAfterItsJobWasCancelledAsksForNothing() {
    start();
    ScriptedExecutor executor = join();
    submit(1).cancel(true);
    driver.steps.settle();
    executor.task(0).raise(HEAP_FULL);
    submit(1);
    assertEquals("1g=1", requested());
  }
}
