package headroom.spark;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertSame;
import static org.junit.jupiter.api.Assertions.assertTrue;

import java.util.Arrays;
import java.util.List;
import java.util.concurrent.Future;
import java.util.stream.Collectors;
import org.apache.spark.scheduler.TaskSetManager;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/**
 * An exception from our code would be inside Spark's scheduler, and would leave the job hanging.
 */
class FaultTest extends Timeline {
  private void injectFault() {
    readingsToFault.set(1);
    driver.offer();
    assertEquals(1, faults().size());
  }

  private List<String> faults() {
    return driver.events(PluginStatus.class).stream()
        .filter(status -> "faulted".equals(status.state))
        .map(status -> status.reason)
        .collect(Collectors.toList());
  }

  @Test
  void heldAndRunningRetriesFinishAsStock() {
    start(ONE_CORE);
    Future<Void> job = submit(3);
    for (int task = 0; task < 3; task++) {
      join().die(JVM_OOM);
    }
    ScriptedExecutor large = grant("2g");
    injectFault();
    assertEquals("1g=3", requested());

    large.finish(0);
    assertEquals("", large.running());
    ScriptedExecutor base = join();
    assertEquals("1", base.running());
    base.drain();
    assertSucceeded(job);
    assertEquals(Arrays.asList("java.lang.ArithmeticException: injected"), faults());
  }

  @Test
  void retriesOfEveryStageAreHandedBack() {
    start();
    Future<Void> first = submit(1);
    join().die(JVM_OOM);
    Future<Void> second = submit(1);
    join().die(JVM_OOM);
    injectFault();

    join().drain();
    assertSucceeded(first);
    assertSucceeded(second);
  }

  @Test
  void aTaskThatRanAsARetryRunsAgainWithTheStagesProperties() {
    start();
    submit(1);
    join().die(JVM_OOM);
    grant("2g").die(PREEMPTED);
    injectFault();
    assertEquals("0", join().running());
  }

  @Test
  void laterStagesAreSparksOwnAndAbortAfterFour() {
    start();
    Future<Void> cancelled = submit(1);
    join().die(JVM_OOM);
    injectFault();
    cancelled.cancel(true);

    Future<Void> job = submit(1);
    for (int failure = 0; failure < 4; failure++) {
      ScriptedExecutor executor = join();
      assertSame(TaskSetManager.class, executor.task(0).set.getClass());
      executor.die(JVM_OOM);
    }
    assertAborted(job, "failed 4 times");
    assertMoves("0 climbs to 2x after jvm");
  }

  @ParameterizedTest
  @ValueSource(ints = {1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12})
  void theJobFinishesWhereverTheFaultStrikes(int reading) {
    start();
    readingsToFault.set(reading);
    Future<Void> job = submit(5);
    ScriptedExecutor first = join();
    first.task(0).raise(HEAP_FULL);
    first.die(JVM_OOM);
    ScriptedExecutor second = join();
    while (!second.running().isEmpty()) {
      second.drain();
      driver.offer();
    }

    assertSucceeded(job);
    assertEquals(1, faults().size());
  }

  @Test
  void aMethodThatThisSparkLacksIsAFaultLikeAnyOther() {
    start();
    fault =
        () -> {
          throw new NoSuchMethodError("injected");
        };
    Future<Void> job = submit(1);
    join().die(JVM_OOM);
    injectFault();
    join().drain();
    assertSucceeded(job);
  }

  @Test
  void aVendorsOwnTaskSetManagerIsLeftInPlace() {
    mayFault = true;
    start(ScriptedCluster.VENDOR + "=true");
    submit(1);

    Class<?> theirs = ScriptedCluster.VendorsTaskSet.class;
    assertSame(theirs, join().task(0).set.getClass());
    assertEquals(
        Arrays.asList("this Spark schedules tasks with its own " + theirs.getName()), faults());
  }

  /** Spark says so with a checked exception, which Scala need not declare. */
  @Test
  void aClusterThatRefusesResourceProfilesIsAFaultLikeAnyOther() {
    mayFault = true;
    start("master=scripted");
    Future<Void> job = submit(1);
    join().die(JVM_OOM);
    join().drain();

    assertSucceeded(job);
    assertTrue(faults().get(0).contains("ResourceProfiles are only supported"));
  }
}
