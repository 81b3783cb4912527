package headroom.spark;

import static headroom.spark.Failures.BUG;
import static headroom.spark.Failures.JVM_OOM;
import static headroom.spark.Failures.POOL_EMPTY;
import static org.junit.jupiter.api.Assertions.assertEquals;

import java.time.Duration;
import java.util.concurrent.Future;
import org.junit.jupiter.api.Test;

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

  @Test
  void anOrdinaryFailureStillExcludesAndARetryRespectsThat() {
    start(EXCLUDING);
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

  /** Spark looks for tasks that can run nowhere only in its own lists. */
  @Test
  void aRetryThatIsExcludedEverywhereDoesNotHangTheJob() {
    start(EXCLUDING);
    submit(1);
    join().die(JVM_OOM);
    grant("2g").task(0).raise(BUG);
    pass(Duration.ofMinutes(11));
    assertEquals("0@whole_executor", grant("1g").running());
  }

  /** Spark asks for the list of exclusions when a stage's last task ends. */
  @Test
  void aStageCanEndWithAnAttemptThatClimbs() {
    start(EXCLUDING);
    ScriptedExecutor executor = join();
    Future<Void> job = submit(shuffled(1, 1));
    executor.finish(0);
    executor.task(0).failToFetch("fetch failed after 10 retries due to Netty OOM");
    resubmit();
    grant("2g").finish(0);
    assertSucceeded(job);
  }
}
