package headroom.spark;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;

import java.time.Duration;
import java.util.concurrent.Future;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** With spark.excludeOnFailure, Spark keeps a task from where it has failed. */
class ExclusionTest extends Timeline {
  private static final String EXCLUDING = "excludeOnFailure.enabled=true";

  /** One failure would exclude the executor for the task, and two for the whole stage. */
  @Test
  void aClimbExcludesNothing() {
    start(EXCLUDING);
    ScriptedExecutor executor = join();
    Future<Void> job = submit(2);
    executor.task(0).raise(POOL_EMPTY);
    executor.task(1).raise(POOL_EMPTY);
    assertEquals("0@double_cpus 1@double_cpus", executor.running());

    executor.drain();
    assertSucceeded(job);
  }

  @ParameterizedTest
  @CsvSource({"1, 2", "2, 1"})
  void anOrdinaryFailureStillExcludesAndARetryRespectsThat(int perExecutor, int perNode) {
    start(
        EXCLUDING,
        "excludeOnFailure.task.maxTaskAttemptsPerExecutor=" + perExecutor,
        "excludeOnFailure.task.maxTaskAttemptsPerNode=" + perNode);
    ScriptedExecutor first = join();
    submit(2);
    first.task(0).raise(POOL_EMPTY);
    ScriptedExecutor second = join();
    first.task(0).raise(BUG);

    assertEquals("1", first.running());
    assertEquals("0@double_cpus", second.running());
  }

  @Test
  void anExcludedRetryDoesNotBlockThoseBehindIt() {
    start(EXCLUDING);
    ScriptedExecutor executor = join();
    submit(3);
    executor.task(0).raise(POOL_EMPTY);
    executor.task(0).raise(BUG);
    executor.task(1).raise(POOL_EMPTY);
    assertEquals("1@double_cpus 2", executor.running());
  }

  /** No other would come, since Spark sees one executor for one task. */
  @Test
  void aLargeExecutorIsNotExcludedForOneTask() {
    start(EXCLUDING);
    submit(1);
    join().die(JVM_OOM);
    ScriptedExecutor large = grant("2g");
    large.task(0).raise(BUG);
    assertEquals("0@2x", large.running());
  }

  /** Spark looks for tasks that can run nowhere only in its own lists. */
  @Test
  void retriesWhoseOnlyExecutorIsExcludedForTheStageDoNotHangTheJob() {
    start(EXCLUDING, ONE_CORE, "headroom.maxLargeExecutors=1");
    Future<Void> job = submit(2);
    join().die(JVM_OOM);
    join().die(JVM_OOM);
    ScriptedExecutor large = grant("2g");
    large.task(0).raise(BUG);
    large.task(1).raise(BUG);
    large.drain();
    assertFalse(job.isDone());

    pass(Duration.ofMinutes(11));
    grant("1g").drain();
    assertSucceeded(job);
  }

  /** Spark would take it for a place where the task can run, and wait for ever. */
  @Test
  void anIdleLargeExecutorDoesNotHideThatAnOrdinaryTaskCanRunNowhere() {
    start(EXCLUDING);
    submit(1);
    join().die(JVM_OOM);
    grant("2g").finish(0);
    submit(1);
    ScriptedExecutor base = join();
    assertEquals(0, driver.scheduler.unschedulableTaskSetToExpiryTime().size());

    base.task(0).raise(BUG);
    assertEquals(1, driver.scheduler.unschedulableTaskSetToExpiryTime().size());
  }
}
