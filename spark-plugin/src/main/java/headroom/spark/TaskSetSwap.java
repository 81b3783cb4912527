package headroom.spark;

import java.lang.reflect.Field;
import java.util.Arrays;
import java.util.Properties;
import org.apache.spark.scheduler.Pool;
import org.apache.spark.scheduler.Schedulable;
import org.apache.spark.scheduler.SchedulableBuilder;
import org.apache.spark.scheduler.TaskSchedulerImpl;
import org.apache.spark.scheduler.TaskSetManager;
import scala.collection.mutable.HashMap;

/** Replaces each task set's manager on its way into the pool, before any task of it can start. */
final class TaskSetSwap implements SchedulableBuilder {
  private final Retries retries;
  private final SchedulableBuilder stock;
  private final HashMap<Object, HashMap<Object, TaskSetManager>> byStageAndAttempt;
  private final Field failureCounts =
      Internals.field(TaskSetManager.class, "numFailures", int[].class);

  @SuppressWarnings("unchecked") // Reflection gives no type arguments.
  private TaskSetSwap(Retries retries, SchedulableBuilder stock) {
    this.retries = retries;
    this.stock = stock;
    Field sets =
        Internals.field(TaskSchedulerImpl.class, "taskSetsByStageIdAndAttempt", HashMap.class);
    byStageAndAttempt = Internals.get(sets, retries.scheduler, HashMap.class);
  }

  static void install(Retries retries) {
    Field slot =
        Internals.field(TaskSchedulerImpl.class, "schedulableBuilder", SchedulableBuilder.class);
    synchronized (retries.scheduler) {
      SchedulableBuilder stock = Internals.get(slot, retries.scheduler, SchedulableBuilder.class);
      Internals.set(slot, retries.scheduler, new TaskSetSwap(retries, stock));
    }
  }

  @Override
  public Pool rootPool() {
    return stock.rootPool();
  }

  @Override
  public void buildPools() {
    stock.buildPools();
  }

  @Override
  public void addTaskSetManager(Schedulable manager, Properties properties) {
    stock.addTaskSetManager(
        retries.guard(() -> swap((TaskSetManager) manager), manager), properties);
  }

  private Schedulable swap(TaskSetManager original) {
    checkPlain(original.getClass());
    retries.tracker.forgetDeparted();
    RetryingTaskSet set = new RetryingTaskSet(original, retries, failureCounts);
    byStageAndAttempt.apply(set.stageId()).put(set.taskSet().stageAttemptId(), set);
    return set;
  }

  /** Spark 4.3 has a subclass for streaming that only logs more. Any other would lose its work. */
  private static void checkPlain(Class<?> type) {
    for (Class<?> c = type; c != TaskSetManager.class; c = c.getSuperclass()) {
      if (Arrays.stream(c.getDeclaredMethods())
          .anyMatch(
              m ->
                  !m.getName().startsWith("log") && Internals.overrides(m, TaskSetManager.class))) {
        throw new Declined("this Spark schedules tasks with its own " + c.getName());
      }
    }
  }
}
