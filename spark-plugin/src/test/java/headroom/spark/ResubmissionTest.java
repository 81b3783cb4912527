package headroom.spark;

import static headroom.spark.Failures.BUG;
import static headroom.spark.Failures.HEAP_FULL;
import static headroom.spark.Failures.JVM_OOM;
import static headroom.spark.Failures.POOL_EMPTY;
import static headroom.spark.Failures.PREEMPTED;
import static org.junit.jupiter.api.Assertions.assertEquals;

import java.util.Arrays;
import java.util.concurrent.Future;
import org.apache.spark.api.java.JavaPairRDD;
import org.apache.spark.api.java.JavaRDD;
import org.junit.jupiter.api.Test;

/** An executor that dies takes its shuffle files along, and stages start over. */
class ResubmissionTest extends Timeline {
  private static final String MISSING = "Missing an output location for shuffle 0";

  /** The ladder would begin again with each attempt of the stage, or lift the wrong task. */
  @Test
  void aRungStaysWithItsPartitionWhenTheTasksAreNumberedAnew() {
    start();
    ScriptedExecutor executor = join();
    Future<Void> job = submit(shuffled(1, 3));
    executor.finish(0, 0);
    executor.task(2).raise(POOL_EMPTY);
    executor.task(2).failToFetch(MISSING);
    executor.task(1).failToFetch(MISSING);
    resubmit();

    assertEquals("1 2@double_cpus", executor.running());
    assertEquals(1, executor.task(2).description.index());
    executor.drain();
    assertSucceeded(job);
  }

  /** Adaptive queries run each map stage in a job of its own, and recompute it in a later one. */
  @Test
  void aMapTaskKeepsItsRungUnderTheStageIdOfALaterJob() {
    start();
    JavaPairRDD<Integer, Integer> rdd = shuffled(2, 1);
    ScriptedExecutor first = join();
    submit(rdd);
    first.task(1).raise(POOL_EMPTY);
    first.drain();
    first.die(PREEMPTED);

    submit(rdd);
    assertEquals("0 1@double_cpus", join().running(2));
  }

  @Test
  void aMapTaskWhoseOutputIsLostRunsAgainOnItsRung() {
    start();
    ScriptedExecutor first = join();
    submit(shuffled(2, 1));
    first.task(1).raise(POOL_EMPTY);
    first.finish(1);
    first.die(PREEMPTED);
    assertEquals("0 1@double_cpus", join().running());
  }

  @Test
  void anotherJobOverTheSamePartitionsStartsAtBase() {
    start();
    JavaRDD<Integer> rdd = partitions(2);
    ScriptedExecutor executor = join();
    submit(rdd);
    executor.task(1).raise(POOL_EMPTY);
    executor.drain();

    submit(rdd);
    assertEquals("0 1", executor.running());
  }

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
    executor
        .task(0)
        .failToFetch("Block shuffle_0_0_0 fetch failed after 10 retries due to Netty OOM");
    resubmit();

    assertMoves("0 climbs to 2x after direct");
    assertEquals(4, fetchFailuresToAbort(job, grant("2g")));
  }

  @Test
  void aFetcherIsNotBlamedForTheHeapOfTheServer() {
    start();
    ScriptedExecutor executor = join();
    submit(shuffled(1, 1));
    executor.finish(0);
    executor.task(0).failToFetch(HEAP_FULL.toString());
    assertMoves();
  }

  @Test
  void aTaskOfAnEarlierAttemptStillLiftsItsPartition() {
    start("executor.cores=2");
    ScriptedExecutor executor = join();
    submit(shuffled(1, 2));
    executor.finish(0);
    executor.task(0).failToFetch(MISSING);
    resubmit();
    executor.task(1).raise(POOL_EMPTY);
    executor.task(1).raise(BUG); // its copy, which took the core
    executor.finish(0);
    assertEquals("1@whole_executor", executor.running());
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
