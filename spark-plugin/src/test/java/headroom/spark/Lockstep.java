package headroom.spark;

import java.util.Queue;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.ScheduledThreadPoolExecutor;
import org.apache.spark.SparkContext;
import org.apache.spark.rpc.RpcEndpointRef;
import org.apache.spark.scheduler.DAGScheduler;
import org.apache.spark.scheduler.DAGSchedulerEvent;
import org.apache.spark.scheduler.DAGSchedulerEventProcessLoop;
import org.apache.spark.scheduler.ResubmitFailedStages$;
import org.apache.spark.scheduler.TaskResultGetter;
import org.apache.spark.scheduler.TaskSchedulerImpl;
import org.apache.spark.scheduler.cluster.CoarseGrainedClusterMessages.IsExecutorAlive;
import org.apache.spark.scheduler.cluster.CoarseGrainedSchedulerBackend;
import scala.reflect.ClassTag;

/**
 * Runs the work of the DAG scheduler and of the result getter on the test's thread, so that a test
 * can tell when nothing more will happen. As on a real driver, an ended task's cores are offered
 * again before the scheduler learns how it ended.
 */
final class Lockstep {
  private final Queue<Runnable> steps = new ConcurrentLinkedQueue<>();
  private final RpcEndpointRef driver;

  Lockstep(SparkContext sc) {
    TaskSchedulerImpl scheduler = (TaskSchedulerImpl) sc.taskScheduler();
    driver = ((CoarseGrainedSchedulerBackend) scheduler.backend()).driverEndpoint();
    takeOver(sc.dagScheduler());
    ExecutorService queued =
        new ScheduledThreadPoolExecutor(0) {
          @Override
          public void execute(Runnable step) {
            steps.add(step);
          }
        };
    scheduler.taskResultGetter_$eq(
        new TaskResultGetter(sc.env(), scheduler) {
          @Override
          public ExecutorService getTaskResultExecutor() {
            return queued;
          }
        });
  }

  private void takeOver(DAGScheduler dag) {
    dag.eventProcessLoop().stop();
    dag.setEventProcessLoop(
        new DAGSchedulerEventProcessLoop(dag) {
          @Override
          public void post(DAGSchedulerEvent event) {
            // That one comes from a timer. Tests say when.
            if (event != ResubmitFailedStages$.MODULE$) {
              steps.add(() -> onReceive(event));
            }
          }
        });
  }

  /** Sends a message to the scheduler's backend, which takes them in order. */
  void send(Object message) {
    driver.send(message);
  }

  void ask(Object message) {
    driver.askSync(message, ClassTag.Any());
  }

  /** Returns when the driver has nothing left to do. */
  void settle() {
    for (Runnable step = () -> {}; step != null; step = steps.poll()) {
      step.run();
      // The second waits for what the backend has sent itself meanwhile.
      ask(new IsExecutorAlive(""));
      ask(new IsExecutorAlive(""));
    }
  }
}
