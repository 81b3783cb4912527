package headroom.spark;

import static org.junit.jupiter.api.Assertions.assertEquals;

import java.util.concurrent.Future;
import org.apache.spark.HashPartitioner;
import org.apache.spark.api.java.JavaPairRDD;
import org.apache.spark.api.java.JavaRDD;
import org.junit.jupiter.api.Test;

/** An executor that dies takes its shuffle files along, and stages start over. */
class ResubmissionTest extends Timeline {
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

  @Test
  void aWaitingRetryFollowsWhenItsCopyInAnEarlierAttemptClimbsHigher() {
    start("executor.cores=2");
    ScriptedExecutor first = join();
    ScriptedExecutor second = join();
    submit(shuffled(1, 2));
    first.finish(0);
    first.task(0).raise(PYTHON_FULL);
    second.task(1).failToFetch(MISSING);
    second.die(PREEMPTED);
    resubmit();
    assertEquals("0@whole_executor", first.running());

    first.die(JVM_OOM);
    assertEquals("1", join().running());
    assertEquals("0@2x", grant("2g").running());
  }

  /** Spark takes the task's count of copies below zero here, and it would never be due. */
  @Test
  void aMapTaskThatSparkReopensAfterAnEarlierAttemptFinishedItRunsAgain() {
    start(ONE_CORE);
    ScriptedExecutor slow = join();
    ScriptedExecutor other = join();
    submit(shuffled(1, 2).partitionBy(new HashPartitioner(1)));
    slow.finish(0);
    other.task(1).failToFetch(MISSING);
    resubmit();
    other.task(0).raise(POOL_EMPTY);
    slow.finish(0);
    other.die(PREEMPTED);
    assertEquals("0@2x", grant("2g").running());
  }
}
