package headroom.spark;

import static org.junit.jupiter.api.Assertions.assertEquals;

import java.time.Duration;
import java.util.concurrent.Future;
import org.apache.spark.ExceptionFailure;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import scala.collection.immutable.List$;

/** Between a fatal error and its exit, an executor still offers its cores. */
class DyingTest extends Timeline {
  /** It can take half a minute to exit, and would take each new attempt along. */
  @Test
  void nothingStartsOnAnExecutorThatIsDying() {
    start();
    ScriptedExecutor dying = join();
    submit(2);
    dying.task(0).raise(HEAP_FULL);
    submit(1);
    pass(Duration.ofSeconds(31));
    assertEquals("1", dying.running());

    ScriptedExecutor fresh = join();
    assertEquals("0@double_cpus", fresh.running(0));
    assertEquals("0", fresh.running(1));
  }

  /** Spark refills the cores before it has read why they came free. */
  @Test
  void aTaskThatStartedAfterTheErrorIsNotBlamedForIt() {
    start(ONE_CORE);
    ScriptedExecutor dying = join();
    submit(2);
    dying.task(0).raise(HEAP_FULL);
    dying.die(JVM_OOM);

    assertMoves("0 climbs to 2x after heap");
    assertEquals("1", join().running());
  }

  @Test
  void aRetryThatFollowsAnotherOntoADyingExecutorKeepsItsRung() {
    start(ONE_CORE);
    submit(2);
    join().die(JVM_OOM);
    join().die(JVM_OOM);
    ScriptedExecutor dying = grant("2g");
    dying.task(0).raise(HEAP_FULL);
    dying.die(JVM_OOM);

    assertEquals("2g=1 3g=1", requested());
  }

  @Test
  void anExecutorThatOutlivesItsErrorIsUsedAgain() {
    start();
    ScriptedExecutor executor = join();
    submit(2);
    executor.task(0).raise(HEAP_FULL);
    pass(ExecutorState.DYING.plusSeconds(1));
    assertEquals("0@double_cpus 1", executor.running());
  }

  /** That setting leaves a JVM that may be damaged, so it is for the user alone to choose. */
  @Test
  void anExecutorThatIsToldToSurviveErrorsTakesTheRetryAtOnce() {
    start("executor.killOnFatalError.depth=0");
    ScriptedExecutor executor = join();
    submit(2);
    executor.task(0).raise(HEAP_FULL);
    assertEquals("0@double_cpus 1", executor.running());
  }

  @ParameterizedTest
  @ValueSource(booleans = {true, false})
  void aTaskThatStartedAfterTheErrorStillHasExactlyFourFailures(boolean lossCounts) {
    start(ONE_CORE);
    ScriptedExecutor dying = join();
    Future<Void> job = submit(2);
    dying.task(0).raise(HEAP_FULL);
    dying.die(lossCounts ? JVM_OOM : PREEMPTED);

    ScriptedExecutor executor = join();
    for (int failure = 0; failure < 4; failure++) {
      executor.task(1).raise(BUG);
    }
    assertAborted(job, "failed 4 times");
  }

  @Test
  void anErrorThatCouldNotBeSerializedIsFatalToo() {
    start();
    ScriptedExecutor executor = join();
    submit(2);
    executor.task(0).fail(new ExceptionFailure(HEAP_FULL, List$.MODULE$.empty(), false));
    assertEquals("1", executor.running());
  }
}
