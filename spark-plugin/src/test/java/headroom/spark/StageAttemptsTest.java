package headroom.spark;

import static org.junit.jupiter.api.Assertions.assertEquals;

import java.util.Arrays;
import java.util.concurrent.Future;
import org.junit.jupiter.api.Test;

/** Spark aborts a stage at its fourth failed attempt. Only a climb may buy it another. */
class StageAttemptsTest extends Timeline {
  /** Each OOM costs the stage an attempt, and Spark aborts at the fourth. */
  @Test
  void aStageOutlivesTheFetchFailuresThatItsClimbsCause() {
    start();
    Future<Void> job = submit(shuffled(1, 1));
    ScriptedExecutor executor = join();
    executor.finish(0);
    for (String heap : Arrays.asList("2g", "3g", "4g")) {
      executor.die(JVM_OOM);
      executor = grant(heap);
      executor.task(0).failToFetch(MISSING);
      ScriptedExecutor mapper = join();
      resubmit();
      mapper.drain();
    }

    assertEquals("0@4x", executor.running());
    assertEquals(4, fetchFailuresToAbort(job, executor));
  }

  @Test
  void otherFetchFailuresAbortAtTheFourth() {
    start();
    ScriptedExecutor executor = join();
    Future<Void> job = submit(shuffled(1, 1));
    executor.finish(0);

    assertEquals(4, fetchFailuresToAbort(job, executor));
    assertMoves();
  }

  @Test
  void oneDeathBuysOneAttemptHoweverManyTasksClimb() {
    start();
    ScriptedExecutor mapper = join(1);
    Future<Void> job = submit(shuffled(1, 5));
    mapper.finish(0);
    join().die(JVM_OOM);
    mapper.finish(0);
    for (int reducer = 0; reducer < 3; reducer++) {
      mapper.oldest().succeed();
    }
    assertEquals(5, fetchFailuresToAbort(job, mapper));
  }

  @Test
  void aClimbThatTheExecutorSurvivesBuysNoAttempt() {
    start();
    ScriptedExecutor executor = join();
    Future<Void> job = submit(shuffled(1, 2));
    executor.finish(0);
    executor.task(0).raise(POOL_EMPTY);
    executor.finish(1);
    assertEquals(4, fetchFailuresToAbort(job, executor));
  }

  @Test
  void aClimbBeforeTheStageBeganBuysItNoAttempt() {
    start();
    Future<Void> job = submit(shuffled(2, 1));
    join().die(JVM_OOM);
    ScriptedExecutor executor = join();
    executor.finish(0, 1);
    assertEquals(4, fetchFailuresToAbort(job, executor));
  }

  @Test
  void aFetcherWhoseBuffersAreFullClimbsAndCostsTheStageNothing() {
    start();
    ScriptedExecutor executor = join();
    Future<Void> job = submit(shuffled(1, 1));
    executor.finish(0);
    executor.task(0).failToFetch(BUFFERS_FULL);
    resubmit();

    assertMoves("0 climbs to 2x after direct");
    assertEquals(4, fetchFailuresToAbort(job, grant("2g")));
  }

  @Test
  void manyFetchersWhoseBuffersAreFullBuyOneAttempt() {
    start();
    ScriptedExecutor executor = join();
    Future<Void> job = submit(shuffled(1, 2));
    executor.finish(0);
    executor.task(0).failToFetch(BUFFERS_FULL);
    executor.task(1).failToFetch(BUFFERS_FULL);
    resubmit();
    executor.finish(1);
    assertEquals(4, fetchFailuresToAbort(job, executor));
  }

  private int fetchFailuresToAbort(Future<Void> job, ScriptedExecutor executor) {
    int failures = 0;
    for (; !job.isDone() && failures < 10; failures++) {
      executor.oldest().failToFetch(MISSING);
      resubmit();
    }
    assertAborted(job, "has failed the maximum allowable number of times");
    return failures;
  }
}
