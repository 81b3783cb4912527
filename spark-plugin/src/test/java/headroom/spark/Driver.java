package headroom.spark;

import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.concurrent.TimeoutException;
import java.util.stream.Collectors;
import org.apache.spark.SparkConf;
import org.apache.spark.SparkContext;
import org.apache.spark.api.plugin.DriverPlugin;
import org.apache.spark.api.plugin.ExecutorPlugin;
import org.apache.spark.api.plugin.SparkPlugin;
import org.apache.spark.resource.ResourceInformation;
import org.apache.spark.scheduler.TaskSchedulerImpl;
import org.apache.spark.scheduler.cluster.CoarseGrainedClusterMessages.LaunchedExecutor;
import org.apache.spark.scheduler.cluster.CoarseGrainedClusterMessages.RegisterExecutor;
import scala.Predef;
import scala.collection.JavaConverters;
import scala.collection.immutable.Map$;

/** A real Spark driver on a {@link ScriptedCluster}. */
final class Driver {
  static final int MOST_REDUCERS = 16;

  private static final long TIMEOUT_MS = 120_000;

  final SparkContext sc;
  final TaskSchedulerImpl scheduler;
  final ScriptedCluster.Backend backend;
  final Lockstep steps;
  final List<ScriptedExecutor> executors = new ArrayList<>();

  /** Spark makes a plugin from its class's name, so this is how one gets a test's clock. */
  public static final class Plugin implements SparkPlugin {
    private static DriverPlugin next;

    @Override
    public DriverPlugin driverPlugin() {
      return next;
    }

    @Override
    public ExecutorPlugin executorPlugin() {
      return null;
    }
  }

  Driver(SparkConf conf, DriverPlugin plugin) {
    Plugin.next = plugin;
    sc = new SparkContext(conf.set("spark.plugins", Plugin.class.getName()));
    scheduler = (TaskSchedulerImpl) sc.taskScheduler();
    backend = (ScriptedCluster.Backend) scheduler.backend();
    steps = new Lockstep(sc);
  }

  /** Takes settings as "key=value", without the leading "spark.". A bare key is unset. */
  static SparkConf conf(String... settings) {
    SparkConf conf =
        new SparkConf(false)
            .setMaster(ScriptedCluster.MASTER)
            .setAppName("scripted")
            .set("spark.driver.host", "localhost")
            .set("spark.ui.enabled", "false")
            .set("spark.executor.cores", "4")
            .set("spark.executor.memory", "1g")
            .set("spark.dynamicAllocation.enabled", "true")
            .set("spark.dynamicAllocation.executorIdleTimeout", "1h")
            // Nothing is to happen by the real clock.
            .set("spark.speculation.interval", "1d")
            .set("spark.network.timeout", "1d")
            .set("spark.locality.wait", "0");
    for (String setting : settings) {
      String[] pair = setting.split("=", 2);
      if (pair.length == 1) {
        conf.remove("spark." + pair[0]);
      } else {
        conf.set("spark." + pair[0], pair[1]);
      }
    }
    return conf;
  }

  ScriptedExecutor register(int profileId, int cores, ResourceInformation... devices) {
    ScriptedExecutor executor =
        new ScriptedExecutor(this, Integer.toString(executors.size() + 1), cores);
    executors.add(executor);
    Map<String, ResourceInformation> resources =
        Arrays.stream(devices).collect(Collectors.toMap(ResourceInformation::name, d -> d));
    steps.ask(
        new RegisterExecutor(
            executor.id,
            executor,
            executor.name(),
            cores,
            Map$.MODULE$.empty(),
            Map$.MODULE$.empty(),
            JavaConverters.mapAsScalaMap(resources).toMap(Predef.$conforms()),
            profileId));
    steps.send(new LaunchedExecutor(executor.id));
    steps.settle();
    return executor;
  }

  /** The round of offers that Spark makes every second. */
  void offer() {
    backend.reviveOffers();
    steps.settle();
  }

  void deliverEvents() {
    try {
      sc.listenerBus().waitUntilEmpty(TIMEOUT_MS);
    } catch (TimeoutException e) {
      throw new AssertionError(e);
    }
  }

  <E> List<E> events(Class<E> type) {
    deliverEvents();
    return backend.events.stream()
        .filter(type::isInstance)
        .map(type::cast)
        .collect(Collectors.toList());
  }
}
