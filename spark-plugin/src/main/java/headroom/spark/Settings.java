package headroom.spark;

import java.time.Duration;
import java.util.function.ToLongFunction;
import org.apache.spark.SparkConf;
import org.apache.spark.SparkContext;
import org.apache.spark.network.util.JavaUtils;

/** The plugin's settings. A bad value is a reason to decline, never to fail the job. */
final class Settings {
  static final String ENABLED = "spark.headroom.enabled";
  static final String MAX_SCALE = "spark.headroom.maxScale";
  static final String MAX_EXECUTOR_MEMORY = "spark.headroom.maxExecutorMemory";
  static final String MAX_LARGE_EXECUTORS = "spark.headroom.maxLargeExecutors";
  static final String EXECUTOR_WAIT = "spark.headroom.executorWait";

  private static final String YARN_MAXIMUM = "yarn.scheduler.maximum-allocation-mb";
  private static final long YARN_DEFAULT_MAXIMUM_MB = 8192;

  final long maxScale;
  final long maxExecutorMb;
  final Duration executorWait;
  private final long maxLargeExecutors;
  private final long maxExecutors;

  Settings(SparkContext sc) {
    SparkConf conf = sc.conf();
    maxScale = positive(conf, MAX_SCALE, Rung.X4.scale, Long::parseLong, "1 to 4");
    if (maxScale > Rung.X4.scale) {
      throw new Declined(MAX_SCALE + " is " + maxScale + "; give 1 to 4");
    }
    // YARN fails an application that asks for more than its maximum. Elsewhere the request waits.
    long clusterMb =
        "yarn".equals(sc.master())
            ? sc.hadoopConfiguration().getLong(YARN_MAXIMUM, YARN_DEFAULT_MAXIMUM_MB)
            : Long.MAX_VALUE;
    maxExecutorMb =
        positive(conf, MAX_EXECUTOR_MEMORY, clusterMb, JavaUtils::byteStringAsMb, "a size, as 64g");
    executorWait =
        Duration.ofSeconds(
            positive(conf, EXECUTOR_WAIT, 600, JavaUtils::timeStringAsSec, "a time, as 10min"));
    maxLargeExecutors = positive(conf, MAX_LARGE_EXECUTORS, 0, Long::parseLong, "1 or more");
    maxExecutors = conf.getInt("spark.dynamicAllocation.maxExecutors", Integer.MAX_VALUE);
  }

  static boolean isEnabled(SparkConf conf) {
    String value = conf.get(ENABLED, "true").trim();
    if (!"true".equalsIgnoreCase(value) && !"false".equalsIgnoreCase(value)) {
      throw new Declined(ENABLED + " is \"" + value + "\"; give true or false");
    }
    return Boolean.parseBoolean(value);
  }

  /** By default the executors of one size hold no more memory than the job's own may. */
  int maxExecutorsAt(Rung rung) {
    long limit = maxLargeExecutors > 0 ? maxLargeExecutors : maxExecutors / rung.scale;
    return (int) Math.max(1, Math.min(limit, Integer.MAX_VALUE));
  }

  private static long positive(
      SparkConf conf, String key, long otherwise, ToLongFunction<String> parse, String wanted) {
    if (!conf.contains(key)) {
      return otherwise;
    }
    String problem = key + " is \"" + conf.get(key) + "\"; give " + wanted;
    long value;
    try {
      value = parse.applyAsLong(conf.get(key).trim());
    } catch (IllegalArgumentException e) {
      throw new Declined(problem, e);
    }
    if (value <= 0) {
      throw new Declined(problem);
    }
    return value;
  }
}
