package headroom.spark;

import static headroom.spark.Failures.HEAP_FULL;
import static headroom.spark.Failures.JVM_OOM;
import static headroom.spark.Failures.POOL_EMPTY;
import static headroom.spark.Failures.PREEMPTED;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertTrue;

import java.util.OptionalInt;
import java.util.concurrent.Future;
import java.util.concurrent.atomic.AtomicInteger;
import org.apache.spark.scheduler.TaskSetManager;
import org.junit.jupiter.api.Test;

/** Where and when a retry starts. Every timeline also checks that no executor is overbooked. */
class PlacementTest extends Timeline {
  /** Spark offers nothing to a stage whose own list of pending tasks is empty. */
  @Test
  void aStageWhoseOnlyPendingTaskIsARetryDoesNotHang() {
    start();
    ScriptedExecutor base = join();
    Future<Void> job = submit(1);
    assertTrue(base.task(0).set.pendingTasks().all().isEmpty());
    base.task(0).raise(POOL_EMPTY);
    grant("2g").finish(0);
    assertSucceeded(job);
  }

  /** Within a round Spark counts one cpu for each task, and would start all four. */
  @Test
  void oneRoundOfOffersStartsNoMoreRetriesThanFit() {
    start();
    submit(4);
    join().die(JVM_OOM);
    assertEquals(2, join().running().split(" ").length);
  }

  @Test
  void oneRoundOfOffersFillsOnlyTheRestWithOrdinaryTasks() {
    start();
    submit(2);
    join().die(JVM_OOM);
    submit(8);
    ScriptedExecutor executor = join(5);
    assertEquals("0@double_cpus 1@double_cpus", executor.running(0));
    assertEquals("0", executor.running(1));
  }

  /** Ordinary tasks would take each core as it comes free, until the stage ran out of them. */
  @Test
  void anExecutorDrainsForARetryAndThenServesEveryoneAgain() {
    start();
    ScriptedExecutor executor = join();
    submit(20);
    executor.task(0).raise(POOL_EMPTY);
    executor.finish(1);
    assertEquals("2 3 4", executor.running());

    executor.finish(2);
    assertEquals("0@double_cpus 3 4", executor.running());
    executor.finish(0);
    assertEquals("3 4 5 6", executor.running());
  }

  @Test
  void oneRetryDrainsOnlyOneExecutor() {
    start("executor.cores=2");
    ScriptedExecutor first = join();
    ScriptedExecutor second = join();
    submit(20);
    first.task(0).raise(POOL_EMPTY);
    first.finish(2);
    second.finish(1);

    assertEquals("4", first.running());
    assertEquals("3 5", second.running());
  }

  @Test
  void whenTheDrainingExecutorIsLostAnotherDrains() {
    start("executor.cores=2");
    ScriptedExecutor first = join();
    ScriptedExecutor second = join();
    submit(20);
    first.task(0).raise(POOL_EMPTY);
    first.finish(2);
    first.die(PREEMPTED);
    second.finish(1, 3);
    assertEquals("0@whole_executor", second.running());
  }

  /** It would wait for two minutes, or until the other has exited, with a full stage beside it. */
  @Test
  void whenTheDrainingExecutorIsDyingAnotherDrains() {
    start("executor.cores=2");
    ScriptedExecutor first = join();
    ScriptedExecutor second = join();
    submit(20);
    first.task(0).raise(POOL_EMPTY);
    first.finish(2);
    plugin.receive(new String[] {first.id, HEAP_FULL.toString()});
    driver.offer();
    second.finish(1, 3);
    assertEquals("0@whole_executor", second.running());
  }

  @Test
  void aRetryThatFindsRoomElsewhereStopsTheDraining() {
    start("executor.cores=2");
    ScriptedExecutor first = join();
    submit(20);
    first.task(0).raise(POOL_EMPTY);
    first.finish(1);
    assertEquals("0@whole_executor", join().running());

    driver.offer();
    assertEquals("2 3", first.running());
  }

  /** Spark cleans its lists of pending tasks lazily, so one still names the task. */
  @Test
  void aStaleEntryDoesNotStartAClimbedTaskOnABaseExecutor() {
    start(ONE_CORE);
    submit(1);
    ScriptedExecutor first = join();
    TaskSetManager set = first.task(0).set;
    first.die(JVM_OOM);
    assertEquals(1, set.pendingTasks().all().size());

    assertEquals("", join().running());
    assertEquals("0@2x", grant("2g").running());
  }

  /** Executors can have fewer cores than the settings say, and the retry would never fit. */
  @Test
  void aRetryTakesNoMoreCpusThanItsExecutorHas() {
    start();
    submit(2);
    join().task(0).raise(HEAP_FULL);
    ScriptedExecutor small = join(1);
    assertEquals("0@double_cpus", small.running());
    assertEquals(1, small.task(0).description.cpus());
  }

  @Test
  void cpusAreDoubledFromThoseOfTheStage() {
    start("executor.cores=8", "task.cpus=2");
    ScriptedExecutor executor = join();
    submit(2);
    executor.task(0).raise(POOL_EMPTY);
    assertEquals(4, executor.task(0).description.cpus());
  }

  /** They would keep it from going idle, and leave shuffle files that pin it. */
  @Test
  void aLargeExecutorTakesNoOrdinaryTask() {
    start();
    submit(1);
    join().die(JVM_OOM);
    submit(1);
    join().die(JVM_OOM);
    submit(8);
    grant("2g");
    ScriptedExecutor large = grant("2g");
    large.finish(0);
    driver.offer();
    assertEquals("", large.running());
  }

  @Test
  void aLargeExecutorTakesOnlyItsOwnRung() {
    start();
    submit(1);
    join().die(JVM_OOM);
    grant("2g").die(JVM_OOM);
    submit(1);
    join().die(JVM_OOM);

    assertEquals("0@2x", grant("2g").running());
    assertEquals("0@3x", grant("3g").running());
  }

  /** Offers are answered under the scheduler's lock, for each executor, many times a second. */
  @Test
  void anOfferLooksAtOneOfAHundredThousandRetries() {
    start();
    Retries retries =
        new Retries(
            driver.scheduler,
            new Settings(driver.sc),
            new Journal(driver.sc),
            new FailureLimit(),
            () -> 0);
    RetryProfile profile = retries.profiles.get(Rung.WHOLE_EXECUTOR, 0, 4);
    Placement placement = new Placement(retries, 0, 1);
    int held = 100_000;
    for (int index = 0; index < held; index++) {
      placement.hold(index, profile);
    }

    Tenancy executor = retries.ledger.offered(join().id);
    AtomicInteger looks = new AtomicInteger();
    for (int index = 0; index < held; index++) {
      OptionalInt taken = placement.takeRetry(executor, task -> looks.incrementAndGet() > 0);
      assertEquals(OptionalInt.of(index), taken);
      assertEquals(index + 1, looks.get());
    }
    assertFalse(placement.isHolding());
  }
}
