package headroom.spark;

import java.util.HashMap;
import java.util.Map;
import org.apache.spark.api.python.PythonException;
import org.apache.spark.memory.SparkOutOfMemoryError;
import org.apache.spark.scheduler.ExecutorExited;
import org.apache.spark.scheduler.ExecutorLossReason;

/** How tasks and executors end, in Spark's words. Every {@link Timeline} has these at hand. */
abstract class Failures {
  /** Spark ends the executor over this one, with status 52. */
  static final Throwable HEAP_FULL = new OutOfMemoryError("Java heap space");

  static final Throwable NO_THREADS = new OutOfMemoryError("unable to create native thread");

  /** The executor survives this one. */
  static final Throwable POOL_EMPTY = poolEmpty();

  static final Throwable PYTHON_FULL =
      new PythonException(
          "Traceback (most recent call last):\n  File \"job.py\", line 7, in f\nMemoryError\n",
          null);

  static final Throwable BUG = new IllegalStateException("no such customer");

  static final String MISSING = "Missing an output location for shuffle 0";
  static final String BUFFERS_FULL =
      "Block shuffle_0_0_0 fetch failed after 10 retries due to Netty OOM";

  static final ExecutorLossReason JVM_OOM = exit(52);
  static final ExecutorLossReason PREEMPTED =
      new ExecutorExited(-102, false, "Container container_01 on host: node-1 was preempted.");

  static ExecutorLossReason exit(int status) {
    return new ExecutorExited(status, true, "Command exited with code " + status);
  }

  private static Throwable poolEmpty() {
    Map<String, String> sizes = new HashMap<>();
    sizes.put("requestedBytes", "65536");
    sizes.put("receivedBytes", "0");
    return new SparkOutOfMemoryError("UNABLE_TO_ACQUIRE_MEMORY", sizes);
  }
}
