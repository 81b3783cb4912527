package headroom.spark;

import static org.junit.jupiter.api.Assertions.assertEquals;

import java.util.Map;
import java.util.TreeMap;
import java.util.concurrent.Future;
import org.apache.spark.resource.ExecutorResourceRequests;
import org.apache.spark.resource.ResourceInformation;
import org.apache.spark.resource.ResourceProfile;
import org.apache.spark.resource.ResourceProfileBuilder;
import org.apache.spark.resource.TaskResourceRequests;
import org.apache.spark.scheduler.SparkListenerResourceProfileAdded;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** What a larger executor looks like. */
class ProfilesTest extends Timeline {
  private static String amounts(ResourceProfile profile) {
    Map<String, Long> amounts = new TreeMap<>();
    profile.executorResourcesJMap().forEach((name, request) -> amounts.put(name, request.amount()));
    return amounts.toString();
  }

  private static ResourceProfile threeGigabytes() {
    return new ResourceProfileBuilder()
        .require(new ExecutorResourceRequests().memory("3g").cores(2))
        .build();
  }

  private static ResourceProfile twoCpusForEachTask() {
    return new ResourceProfileBuilder().require(new TaskResourceRequests().cpus(2)).build();
  }

  /** Which part ran out is often unknown, and a kill by the container names none. */
  @Test
  void allFourKindsOfMemoryAreScaled() {
    start(
        "executor.memoryOverhead=500m",
        "memory.offHeap.enabled=true",
        "memory.offHeap.size=300m",
        "executor.pyspark.memory=200m");
    submit(1);
    join().die(JVM_OOM);
    assertEquals(
        "{cores=4, memory=2048, memoryOverhead=1000, offHeap=600, pyspark.memory=400}",
        amounts(requestedProfile("2g")));

    grant("2g").die(JVM_OOM);
    assertEquals(
        "{cores=4, memory=3072, memoryOverhead=1500, offHeap=900, pyspark.memory=600}",
        amounts(requestedProfile("3g")));
    assertEquals(6072, driver.events(Escalation.class).get(1).memoryMb);
  }

  /** Spark would give the larger executor the overhead of a base one. */
  @ParameterizedTest
  @CsvSource({
    "1, memory.offHeap.size=1g, 768",
    "10, memory.offHeap.enabled=false, 2048",
    "10, executor.memoryOverheadFactor=0.25, 5120",
    "10, kubernetes.memoryOverheadFactor=0.4, 8192"
  })
  void anOverheadThatNobodySetIsScaledToo(int heapGb, String setting, int overhead) {
    start("executor.memory=" + heapGb + "g", setting);
    submit(1);
    join().die(JVM_OOM);
    assertEquals(
        "{cores=4, memory=" + 2048 * heapGb + ", memoryOverhead=" + overhead + "}",
        amounts(requestedProfile(2 * heapGb + "g")));
  }

  @Test
  void aStageWithItsOwnProfileGetsMoreOfThatAndKeepsItsGpus() {
    start();
    submit(1);
    join().die(JVM_OOM);
    grant("2g").finish(0);
    ResourceProfile own =
        new ResourceProfileBuilder()
            .require(
                new ExecutorResourceRequests()
                    .memory("5g")
                    .offHeapMemory("1g") // unused, as off-heap memory is not enabled
                    .cores(2)
                    .resource("gpu", 2, "find-gpus.sh", "nvidia.com"))
            .require(new TaskResourceRequests().cpus(1).resource("gpu", 1))
            .build();
    String before = own.toString();
    ResourceInformation gpus = new ResourceInformation("gpu", new String[] {"0", "1"});

    Future<Void> job = submit(partitions(1).withResources(own));
    driver.register(own.id(), 2, gpus).die(JVM_OOM);
    ResourceProfile large = requestedProfile("10g");
    assertEquals("{cores=2, gpu=2, memory=10240, memoryOverhead=768}", amounts(large));
    assertEquals(own.executorResourcesJMap().get("gpu"), large.executorResourcesJMap().get("gpu"));
    assertEquals(1, large.taskResourcesJMap().get("gpu").amount());
    assertEquals(before, own.toString());

    ScriptedExecutor executor = driver.register(large.id(), 2, gpus);
    assertEquals(1, executor.task(0).description.resources().apply("gpu").addresses().length);
    executor.finish(0);
    assertSucceeded(job);
  }

  @Test
  void stagesWithDifferentProfilesDoNotShareLargeExecutors() {
    start();
    submit(1);
    join().die(JVM_OOM);
    submit(partitions(1).withResources(threeGigabytes()));
    grant("3g").die(JVM_OOM);
    assertEquals("2g=1 6g=1", requested());

    ScriptedExecutor large = grant("6g");
    assertEquals("0@2x", large.running(1));
    large.finish(0);
    assertEquals("", large.running());
  }

  @Test
  void theMinimumHoldsForAUsersProfileThatComesAfterALargeOne() {
    start("dynamicAllocation.minExecutors=2");
    submit(1);
    join().die(JVM_OOM);
    grant("2g").finish(0);
    submit(partitions(1).withResources(threeGigabytes()));
    grant("3g").finish(0);
    assertEquals("1g=2 3g=2", requested());
  }

  @Test
  void aProfileForTasksAloneClimbsOnTheDefaultExecutors() {
    start(STATIC, "executor.cores=8");
    ScriptedExecutor executor = join();
    submit(partitions(2).withResources(twoCpusForEachTask()));
    executor.task(0).raise(POOL_EMPTY);
    assertEquals("0@double_cpus 1", executor.running());
    assertEquals(4, executor.task(0).description.cpus());
  }

  @Test
  void aProfileForTasksAloneGetsLargerDefaultExecutors() {
    start();
    ResourceProfile own = twoCpusForEachTask();
    submit(partitions(1).withResources(own));
    driver.register(own.id(), 4).die(JVM_OOM);
    assertEquals("0@2x", grant("2g").running());
  }

  @Test
  void aLargeProfileIsMadeAtFirstNeedAndOnlyOnce() {
    start();
    assertEquals(1, driver.events(SparkListenerResourceProfileAdded.class).size());
    for (int job = 0; job < 2; job++) {
      submit(1);
      join().die(JVM_OOM);
    }
    assertEquals(2, driver.events(SparkListenerResourceProfileAdded.class).size());
    assertEquals("2g=2", requested());
  }

  /** On standalone an executor takes all of its worker's, unless a setting says otherwise. */
  @Test
  void whereNoSettingGivesTheCoresThoseOfTheFailedExecutorStandIn() {
    start("master=" + ScriptedCluster.STANDALONE, "executor.cores");
    submit(1);
    join(6).die(JVM_OOM);
    assertEquals(6, grant("2g").task(0).description.cpus());
  }
}
