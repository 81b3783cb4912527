package headroom.spark;

import java.time.Duration;
import java.util.Map;
import java.util.stream.Collectors;
import org.apache.spark.ExecutorAllocationManager;
import org.apache.spark.resource.ResourceProfile;
import org.apache.spark.scheduler.dynalloc.ExecutorMonitor;
import org.apache.spark.util.Clock;
import org.apache.spark.util.ManualClock;

/** Spark's dynamic allocation, with the test in place of its timer. */
final class Allocation {
  /** Spark doubles its request in each. */
  private static final int ROUNDS = 8;

  private final ManualClock clock = new ManualClock();
  private final ExecutorAllocationManager manager;
  private final ScriptedCluster.Backend backend;

  Allocation(ExecutorAllocationManager manager, ScriptedCluster.Backend backend) {
    this.manager = manager;
    this.backend = backend;
    manager.stop();
    Internals.set(
        Internals.field(ExecutorAllocationManager.class, "clock", Clock.class), manager, clock);
    Internals.set(
        Internals.field(ExecutorMonitor.class, "clock", Clock.class),
        manager.executorMonitor(),
        clock);
  }

  void pass(Duration time) {
    clock.advance(time.toMillis());
  }

  void rampUp() {
    for (int round = 0; round < ROUNDS; round++) {
      pass(Duration.ofSeconds(1));
      manager.org$apache$spark$ExecutorAllocationManager$$schedule();
    }
  }

  /** Lists how many executors of each heap size the cluster was last asked for: "1g=3 2g=1". */
  String requested() {
    return backend.requested.entrySet().stream()
        .filter(total -> !total.getValue().equals(0))
        .map(total -> heap(total.getKey()) + "=" + total.getValue())
        .sorted()
        .collect(Collectors.joining(" "));
  }

  ResourceProfile requested(String heap) {
    return backend.requested.entrySet().stream()
        .filter(total -> !total.getValue().equals(0) && heap(total.getKey()).equals(heap))
        .map(Map.Entry::getKey)
        .findAny()
        .orElseThrow(() -> new AssertionError("no " + heap + " among [" + requested() + "]"));
  }

  private static String heap(ResourceProfile profile) {
    return profile.executorResourcesJMap().get(ResourceProfile.MEMORY()).amount() / 1024 + "g";
  }
}
