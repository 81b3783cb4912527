package headroom.spark;

import java.util.Map;
import java.util.Optional;
import org.apache.spark.SparkConf;
import org.apache.spark.resource.ExecutorResourceRequest;
import org.apache.spark.resource.ExecutorResourceRequests;
import org.apache.spark.resource.ResourceProfile;

/** The parts of an executor's memory, in MiB. It is immutable. */
final class ExecutorSize {
  final long heap;
  final long overhead;
  final long offHeap;
  final long python;

  private ExecutorSize(long heap, long overhead, long offHeap, long python) {
    this.heap = heap;
    this.overhead = overhead;
    this.offHeap = offHeap;
    this.python = python;
  }

  /** Like Spark, takes what a profile leaves out from the default one, the overhead included. */
  static ExecutorSize of(ResourceProfile profile, ResourceProfile defaults, SparkConf conf) {
    long defaultHeap = amount(defaults, defaults, ResourceProfile.MEMORY()).orElse(0L);
    // Kubernetes sets its own factor, which is higher for Python.
    double factor =
        conf.getDouble(
            "spark.executor.memoryOverheadFactor",
            conf.getDouble("spark.kubernetes.memoryOverheadFactor", 0.1));
    long least = conf.getSizeAsMb("spark.executor.minMemoryOverhead", "384m");
    boolean usesOffHeap = conf.getBoolean("spark.memory.offHeap.enabled", false);
    return new ExecutorSize(
        amount(profile, defaults, ResourceProfile.MEMORY()).orElse(0L),
        amount(profile, defaults, ResourceProfile.OVERHEAD_MEM())
            .orElse(Math.max((long) (factor * defaultHeap), least)),
        usesOffHeap ? amount(profile, defaults, ResourceProfile.OFFHEAP_MEM()).orElse(0L) : 0,
        amount(profile, defaults, ResourceProfile.PYSPARK_MEM()).orElse(0L));
  }

  static Optional<Long> amount(ResourceProfile profile, ResourceProfile defaults, String resource) {
    Map<String, ExecutorResourceRequest> inherited = defaults.executorResourcesJMap();
    return Optional.ofNullable(
            profile.executorResourcesJMap().getOrDefault(resource, inherited.get(resource)))
        .map(ExecutorResourceRequest::amount);
  }

  ExecutorSize times(int scale) {
    return new ExecutorSize(heap * scale, overhead * scale, offHeap * scale, python * scale);
  }

  long total() {
    return heap + overhead + offHeap + python;
  }

  ExecutorResourceRequests requests() {
    ExecutorResourceRequests requests =
        new ExecutorResourceRequests().memory(heap + "m").memoryOverhead(overhead + "m");
    if (offHeap > 0) {
      requests.offHeapMemory(offHeap + "m");
    }
    if (python > 0) {
      requests.pysparkMemory(python + "m");
    }
    return requests;
  }
}
