package headroom.spark;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertTrue;

import java.time.Duration;
import java.util.concurrent.Future;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** What each kind of failure earns. */
class ClimbingTest extends Timeline {
  /** The ladder takes six attempts, and spark.task.maxFailures allows four. */
  @Test
  void aTaskClimbsEveryRungWithoutSpendingItsFailures() {
    start();
    ScriptedExecutor base = join();
    Future<Void> job = submit(3);
    base.task(0).raise(POOL_EMPTY);
    assertEquals(2, base.task(0).description.cpus());
    base.task(0).raise(POOL_EMPTY);
    base.finish(1, 2);
    assertEquals(4, base.task(0).description.cpus());
    base.task(0).raise(POOL_EMPTY);
    grant("2g").task(0).raise(POOL_EMPTY);
    grant("3g").die(JVM_OOM);
    grant("4g").finish(0);

    assertSucceeded(job);
    assertMoves(
        "0 climbs to double_cpus after execution",
        "0 climbs to whole_executor after execution",
        "0 climbs to 2x after execution",
        "0 climbs to 3x after execution",
        "0 climbs to 4x after jvm");
  }

  @Test
  void onTheLastRungATaskHasItsFourFailuresAndThenAbortsTheJob() {
    start();
    Future<Void> job = submit(1);
    join().die(JVM_OOM);
    grant("2g").die(JVM_OOM);
    grant("3g").die(JVM_OOM);
    for (int failure = 0; failure < 4; failure++) {
      grant("4g").die(JVM_OOM);
    }

    assertAborted(job, "failed 4 times");
    assertLastMove("0 stays at 4x: that is the last rung");
    assertEquals("", requested());
  }

  @Test
  void onlyTheTaskThatNeedsItClimbsAndTheNextStageStartsAtBase() {
    start();
    ScriptedExecutor executor = join();
    Future<Void> job = submit(shuffled(3, 2));
    executor.task(1).raise(POOL_EMPTY);
    assertEquals("0 1@double_cpus 2", executor.running());

    executor.finish(0, 1, 2);
    assertEquals("0 1", executor.running());
    executor.drain();
    assertSucceeded(job);
  }

  /** More cpus only keep neighbours away, so for this task they would be two wasted attempts. */
  @Test
  void aTaskThatRanAloneGoesStraightToALargerExecutor() {
    start();
    submit(1);
    join().task(0).raise(HEAP_FULL);
    assertMoves("0 climbs to 2x after heap");
  }

  @ParameterizedTest
  @CsvSource({"1, double_cpus", "60, 2x"})
  void aNeighbourIsSuspectedOnlyIfItLeftJustBefore(int seconds, String rung) {
    start();
    ScriptedExecutor executor = join();
    submit(2);
    executor.finish(1);
    pass(Duration.ofSeconds(seconds));
    executor.task(0).raise(HEAP_FULL);
    assertMoves("0 climbs to " + rung + " after heap");
  }

  /** A kill with no word of memory may be an eviction, and large executors cost money. */
  @ParameterizedTest
  @ValueSource(ints = {137, 143})
  void aBareKillEarnsOnlyCpusHoweverOftenItRepeats(int status) {
    start();
    Future<Void> job = submit(2);
    join().die(exit(status));
    join().die(exit(status));
    for (int kill = 0; kill < 8 && !job.isDone(); kill++) {
      assertEquals("1g=2", requested());
      join().die(exit(status));
    }

    assertAborted(job, "failed 4 times");
    assertEquals(4, driver.events(Escalation.class).size());
    assertTrue(
        moves().contains("0 stays at whole_executor: nothing shows that it ran out of memory"));
  }

  @Test
  void anOrdinaryExceptionEarnsNothingAndAbortsAfterFour() {
    start();
    ScriptedExecutor executor = join();
    Future<Void> job = submit(2);
    for (int failure = 0; failure < 4; failure++) {
      assertEquals("0 1", executor.running());
      executor.task(0).raise(BUG);
    }

    assertAborted(job, "failed 4 times");
    assertMoves();
  }

  @Test
  void aClimbNeitherAddsToTheOrdinaryFailuresNorWipesThem() {
    start();
    ScriptedExecutor executor = join();
    Future<Void> job = submit(2);
    for (int failure = 0; failure < 3; failure++) {
      executor.task(0).raise(BUG);
    }
    executor.task(0).raise(POOL_EMPTY);
    assertEquals("0@double_cpus 1", executor.running());

    executor.task(0).raise(BUG);
    assertAborted(job, "failed 4 times");
  }

  @Test
  void preemptionEarnsNothingAndCostsNothing() {
    start();
    Future<Void> job = submit(2);
    for (int preemption = 0; preemption < 5; preemption++) {
      join().die(PREEMPTED);
    }
    join().drain();

    assertSucceeded(job);
    assertMoves();
  }

  @Test
  void aPreemptedRetryKeepsItsRung() {
    start();
    submit(1);
    join().die(JVM_OOM);
    grant("2g").die(PREEMPTED);

    assertEquals("0@2x", grant("2g").running());
    assertMoves("0 climbs to 2x after jvm");
  }

  /** Spark rejects another executor profile without it, by an exception inside the scheduler. */
  @Test
  void withoutDynamicAllocationTheLadderEndsAtTheWholeExecutor() {
    start(STATIC);
    ScriptedExecutor executor = join();
    Future<Void> job = submit(2);
    executor.task(0).raise(POOL_EMPTY);
    executor.finish(1);
    executor.task(0).raise(POOL_EMPTY);
    for (int failure = 0; failure < 4; failure++) {
      assertEquals("0@whole_executor", executor.running());
      executor.task(0).raise(POOL_EMPTY);
    }

    assertAborted(job, "UNABLE_TO_ACQUIRE_MEMORY");
    assertLastMove(
        "0 stays at whole_executor: larger executors need spark.dynamicAllocation.enabled");
  }
}
