package headroom.spark;

import java.util.ArrayList;
import java.util.Collections;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CopyOnWriteArrayList;
import org.apache.spark.SparkContext;
import org.apache.spark.SparkFirehoseListener;
import org.apache.spark.deploy.ExecutorFailureTracker;
import org.apache.spark.resource.ResourceProfile;
import org.apache.spark.scheduler.ExternalClusterManager;
import org.apache.spark.scheduler.SchedulerBackend;
import org.apache.spark.scheduler.SparkListenerEvent;
import org.apache.spark.scheduler.TaskScheduler;
import org.apache.spark.scheduler.TaskSchedulerImpl;
import org.apache.spark.scheduler.TaskSet;
import org.apache.spark.scheduler.TaskSetManager;
import org.apache.spark.scheduler.WorkerOffer;
import org.apache.spark.scheduler.cluster.CoarseGrainedSchedulerBackend;
import org.apache.spark.util.SystemClock;
import scala.Option;
import scala.collection.IndexedSeq;
import scala.collection.JavaConverters;
import scala.collection.Seq;
import scala.concurrent.Future;

/** A cluster manager that starts nothing, and only notes what it is asked for. */
public final class ScriptedCluster implements ExternalClusterManager {
  /** Spark accepts resource profiles only under the names of the masters that it knows. */
  static final String MASTER = "k8s://scripted";

  static final String STANDALONE = "local-cluster-scripted";

  /** Makes the scheduler use a task set manager of its own, as a vendor's build might. */
  static final String VENDOR = "vendor";

  /** Makes the backend look like that of Spark 4.2 on Kubernetes, and not like that of 3.5. */
  static final String COUNTS_REFUSALS = "countsRefusals";

  @Override
  public boolean canCreate(String master) {
    return master.endsWith("scripted") || "yarn".equals(master);
  }

  @Override
  public TaskScheduler createTaskScheduler(SparkContext sc, String master) {
    return new TaskSchedulerImpl(sc) {
      @Override
      public TaskSetManager createTaskSetManager(TaskSet set, int maxFailures) {
        return conf().contains("spark." + VENDOR)
            ? new VendorsTaskSet(this, set, maxFailures)
            : super.createTaskSetManager(set, maxFailures);
      }

      /** Oldest first, in place of chance. */
      @Override
      public IndexedSeq<WorkerOffer> shuffleOffers(IndexedSeq<WorkerOffer> offers) {
        List<WorkerOffer> sorted = new ArrayList<>(JavaConverters.seqAsJavaList(offers));
        sorted.sort(Comparator.comparing(offer -> Integer.valueOf(offer.executorId())));
        return JavaConverters.asScalaBuffer(sorted).toIndexedSeq();
      }
    };
  }

  @Override
  public SchedulerBackend createSchedulerBackend(
      SparkContext sc, String master, TaskScheduler scheduler) {
    return new Backend((TaskSchedulerImpl) scheduler);
  }

  @Override
  public void initialize(TaskScheduler scheduler, SchedulerBackend backend) {
    ((TaskSchedulerImpl) scheduler).initialize(backend);
  }

  static final class VendorsTaskSet extends TaskSetManager {
    VendorsTaskSet(TaskSchedulerImpl scheduler, TaskSet set, int maxFailures) {
      super(scheduler, set, maxFailures, Option.empty(), new SystemClock());
    }

    @Override
    public boolean checkSpeculatableTasks(long minTime) {
      return false;
    }
  }

  /** The plugin finds these two by the names of their members. */
  static final class Allocator {
    int maxNumExecutorFailures;
  }

  static final class LifecycleManager {
    int maxNumExecutorFailures;

    public void registerExecutorFailure() {
      throw new UnsupportedOperationException("nothing is counted");
    }
  }

  static final class Backend extends CoarseGrainedSchedulerBackend {
    private Allocator allocator;
    private LifecycleManager lifecycle;

    /** Kept here, since nothing else of a test exists early enough to hear the first. */
    final List<SparkListenerEvent> events = new CopyOnWriteArrayList<>();

    final List<String> killed = new CopyOnWriteArrayList<>();
    volatile Map<ResourceProfile, Object> requested = Collections.emptyMap();

    Backend(TaskSchedulerImpl scheduler) {
      super(scheduler, scheduler.sc().env().rpcEnv());
      int limit = ExecutorFailureTracker.maxNumExecutorFailures(conf());
      if (conf().getBoolean("spark." + COUNTS_REFUSALS, false)) {
        lifecycle = new LifecycleManager();
        lifecycle.maxNumExecutorFailures = limit;
      } else {
        allocator = new Allocator();
        allocator.maxNumExecutorFailures = limit;
      }
      scheduler
          .sc()
          .addSparkListener(
              new SparkFirehoseListener() {
                @Override
                public void onEvent(SparkListenerEvent event) {
                  events.add(event);
                }
              });
    }

    int failureLimit() {
      return allocator == null
          ? lifecycle.maxNumExecutorFailures
          : allocator.maxNumExecutorFailures;
    }

    /** Without the timer that makes offers. */
    @Override
    public DriverEndpoint createDriverEndpoint() {
      return new DriverEndpoint() {
        @Override
        public void onStart() {}
      };
    }

    @Override
    public Future<Object> doRequestTotalExecutors(
        scala.collection.immutable.Map<ResourceProfile, Object> totals) {
      requested = JavaConverters.mapAsJavaMap(totals);
      return Future.successful(true);
    }

    @Override
    public Future<Object> doKillExecutors(Seq<String> ids) {
      killed.addAll(JavaConverters.seqAsJavaList(ids));
      return Future.successful(true);
    }
  }
}
