package headroom.spark;

import static org.junit.jupiter.api.Assertions.assertDoesNotThrow;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import java.time.Duration;
import java.util.Arrays;
import java.util.Collections;
import java.util.List;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.Future;
import java.util.concurrent.atomic.AtomicLong;
import java.util.stream.Collectors;
import org.apache.spark.HashPartitioner;
import org.apache.spark.api.java.JavaPairRDD;
import org.apache.spark.api.java.JavaRDD;
import org.apache.spark.api.java.JavaRDDLike;
import org.apache.spark.api.java.JavaSparkContext;
import org.apache.spark.resource.ResourceProfile;
import org.apache.spark.util.Utils;
import org.junit.jupiter.api.AfterEach;
import scala.Tuple2;

/**
 * The words in which the scheduler's tests are told. Each step returns when the driver has done all
 * that follows from it. Base executors have 4 cores and 1g, and dynamic allocation is on.
 */
abstract class Timeline extends Failures {
  static final String STATIC = "dynamicAllocation.enabled=false";
  static final String ONE_CORE = "executor.cores=1";

  /** Counts down the plugin's readings of its clock. The one that makes it 0 faults. */
  final AtomicLong readingsToFault = new AtomicLong();

  Runnable fault =
      () -> {
        throw new ArithmeticException("injected");
      };

  volatile boolean mayFault;

  final Installer plugin = new Installer(this::nanoTime);
  Driver driver;

  private final AtomicLong nanos = new AtomicLong();
  private Allocation allocation;

  void start(String... settings) {
    driver = new Driver(Driver.conf(settings), plugin);
    if (driver.sc.executorAllocationManager().isDefined()) {
      allocation = new Allocation(driver.sc.executorAllocationManager().get(), driver.backend);
    }
  }

  private long nanoTime() {
    if (readingsToFault.decrementAndGet() == 0) {
      mayFault = true;
      fault.run();
    }
    return nanos.get();
  }

  @AfterEach
  void noExecutorWasOverbookedAndNothingFaulted() {
    if (driver == null) {
      return;
    }
    List<PluginStatus> statuses = driver.events(PluginStatus.class);
    driver.sc.stop();
    for (ScriptedExecutor executor : driver.executors) {
      assertTrue(executor.peakCpus <= executor.cores, executor.name() + " was overbooked");
    }
    for (PluginStatus status : statuses) {
      assertTrue(mayFault || !"faulted".equals(status.state), status.reason);
    }
  }

  /** Adds a base executor. */
  ScriptedExecutor join() {
    return join(driver.sc.conf().getInt("spark.executor.cores", 1));
  }

  ScriptedExecutor join(int cores) {
    return driver.register(ResourceProfile.DEFAULT_RESOURCE_PROFILE_ID(), cores);
  }

  /** Adds an executor with the given heap, which Spark must have asked for. */
  ScriptedExecutor grant(String heap) {
    ResourceProfile profile = requestedProfile(heap);
    return driver.register(profile.id(), (Integer) profile.getExecutorCores().get());
  }

  ResourceProfile requestedProfile(String heap) {
    requested();
    return allocation.requested(heap);
  }

  /** Lets dynamic allocation catch up, and lists what it asks for by heap: "1g=3 2g=1". */
  String requested() {
    driver.deliverEvents();
    allocation.rampUp();
    return allocation.requested();
  }

  JavaRDD<Integer> partitions(int count) {
    return new JavaSparkContext(driver.sc).parallelize(Collections.nCopies(count, 0), count);
  }

  JavaPairRDD<Integer, Integer> shuffled(int mappers, int reducers) {
    return partitions(mappers)
        .mapToPair(n -> new Tuple2<>(n, n))
        .partitionBy(new HashPartitioner(reducers));
  }

  Future<Void> submit(int tasks) {
    return submit(partitions(tasks));
  }

  Future<Void> submit(JavaRDDLike<?, ?> rdd) {
    Future<Void> job = rdd.foreachAsync(row -> {});
    driver.steps.settle();
    return job;
  }

  /** What Spark does shortly after a fetch failure. */
  void resubmit() {
    driver.sc.dagScheduler().resubmitFailedStages();
    driver.steps.settle();
  }

  void pass(Duration time) {
    driver.offer();
    driver.deliverEvents();
    nanos.addAndGet(time.toNanos());
    if (allocation != null) {
      allocation.pass(time);
    }
    driver.offer();
  }

  /** Checks every move so far: "7 climbs to 2x after heap", or "7 stays at 4x: REASON". */
  void assertMoves(String... expected) {
    assertEquals(Arrays.asList(expected), moves());
  }

  void assertLastMove(String expected) {
    List<String> moves = moves();
    assertEquals(expected, moves.isEmpty() ? "none" : moves.get(moves.size() - 1));
  }

  List<String> moves() {
    return driver.events(Move.class).stream().map(Timeline::describe).collect(Collectors.toList());
  }

  private static String describe(Move move) {
    return move instanceof Standstill
        ? move.partition + " stays at " + move.rung + ": " + ((Standstill) move).reason
        : move.partition + " climbs to " + move.rung + " after " + move.signature;
  }

  static void assertSucceeded(Future<Void> job) {
    assertTrue(job.isDone(), "the job has not ended");
    assertDoesNotThrow(() -> job.get());
  }

  static void assertAborted(Future<Void> job, String why) {
    assertTrue(job.isDone(), "the job has not ended");
    String message = Utils.exceptionString(assertThrows(ExecutionException.class, job::get));
    assertTrue(message.contains(why), message);
  }
}
