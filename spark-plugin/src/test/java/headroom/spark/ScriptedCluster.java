package headroom.spark;

import java.util.ArrayList;
import java.util.Collections;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CopyOnWriteArrayList;
import org.apache.spark.SparkContext;
import org.apache.spark.SparkFirehoseListener;
import org.apache.spark.resource.ResourceProfile;
import org.apache.spark.scheduler.ExternalClusterManager;
import org.apache.spark.scheduler.SchedulerBackend;
import org.apache.spark.scheduler.SparkListenerEvent;
import org.apache.spark.scheduler.TaskScheduler;
import org.apache.spark.scheduler.TaskSchedulerImpl;
import org.apache.spark.scheduler.WorkerOffer;
import org.apache.spark.scheduler.cluster.CoarseGrainedSchedulerBackend;
import scala.collection.IndexedSeq;
import scala.collection.JavaConverters;
import scala.collection.Seq;
import scala.concurrent.Future;

/** A cluster manager that starts nothing, and only notes what it is asked for. */
public final class ScriptedCluster implements ExternalClusterManager {
  /** Spark accepts resource profiles only under the names of the masters that it knows. */
  static final String MASTER = "k8s://scripted";

  @Override
  public boolean canCreate(String master) {
    return MASTER.equals(master) || "yarn".equals(master);
  }

  @Override
  public TaskScheduler createTaskScheduler(SparkContext sc, String master) {
    return new TaskSchedulerImpl(sc) {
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

  static final class Backend extends CoarseGrainedSchedulerBackend {
    /** Kept here, since nothing else of a test exists early enough to hear the first. */
    final List<SparkListenerEvent> events = new CopyOnWriteArrayList<>();

    final List<String> killed = new CopyOnWriteArrayList<>();
    volatile Map<ResourceProfile, Object> requested = Collections.emptyMap();

    Backend(TaskSchedulerImpl scheduler) {
      super(scheduler, scheduler.sc().env().rpcEnv());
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
