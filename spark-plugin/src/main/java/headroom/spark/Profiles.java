package headroom.spark;

import java.util.Arrays;
import java.util.EnumMap;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.apache.spark.SparkContext;
import org.apache.spark.resource.ExecutorResourceRequest;
import org.apache.spark.resource.ExecutorResourceRequests;
import org.apache.spark.resource.ResourceProfile;
import org.apache.spark.resource.ResourceProfileBuilder;
import org.apache.spark.resource.TaskResourceRequest;
import org.apache.spark.resource.TaskResourceRequests;

/** Derives retry profiles at first need, so that it does not matter when a stage's own was made. */
final class Profiles {
  private final SparkContext sc;
  private final Settings settings;
  private final Demand demand;
  private final Map<Integer, Map<Rung, RetryProfile>> byStageProfile = new HashMap<>();

  Profiles(SparkContext sc, Settings settings, Demand demand) {
    this.sc = sc;
    this.settings = settings;
    this.demand = demand;
  }

  /** Returns the cpus of an ordinary task, which can be a fraction from Spark 4.3 on. */
  double taskCpus(int stageProfileId) {
    TaskResourceRequest cpus = find(stageProfileId).taskResourcesJMap().get(ResourceProfile.CPUS());
    return cpus == null ? sc.conf().getDouble("spark.task.cpus", 1) : cpus.amount();
  }

  /** Says why the stages of a profile cannot have this rung, if that is so. */
  Optional<String> obstacle(Rung rung, int stageProfileId) {
    if (!rung.isLarge()) {
      return Optional.empty();
    }
    if (sc.executorAllocationManager().isEmpty()) {
      return Optional.of("larger executors need spark.dynamicAllocation.enabled");
    }
    if (rung.scale > settings.maxScale) {
      return Optional.of(Settings.MAX_SCALE + " is " + settings.maxScale);
    }
    long memoryMb = size(find(stageProfileId)).times(rung.scale).total();
    if (memoryMb > settings.maxExecutorMb) {
      return Optional.of(
          rung
              + " takes "
              + memoryMb
              + " MiB, over the limit of "
              + settings.maxExecutorMb
              + " MiB");
    }
    return Optional.empty();
  }

  /** {@code coresSeen} stands in where no setting gives an executor's cores, as on standalone. */
  RetryProfile get(Rung rung, int stageProfileId, int coresSeen) {
    return byStageProfile
        .computeIfAbsent(stageProfileId, id -> new EnumMap<>(Rung.class))
        .computeIfAbsent(rung, r -> derive(r, find(stageProfileId), coresSeen));
  }

  private RetryProfile derive(Rung rung, ResourceProfile own, int coresSeen) {
    ExecutorSize size = size(own).times(rung.scale);
    if (!rung.isLarge()) {
      int most = own.maxTasksPerExecutor(sc.conf());
      int slots = (int) Math.min(most, rung.cpus(1, most));
      return new RetryProfile(rung, own.id(), own.id(), size.total(), slots);
    }
    int cores =
        ExecutorSize.amount(own, defaults(), ResourceProfile.CORES())
            .map(Long::intValue)
            .orElse(coresSeen);
    ResourceProfile large = resized(own, size, cores);
    RetryProfile profile = new RetryProfile(rung, own.id(), large.id(), size.total(), 0);
    demand.register(profile); // before Spark announces it
    sc.resourceProfileManager().addResourceProfile(large);
    return profile;
  }

  /** Keeps GPUs and the like. A task takes every core, so Spark asks for one executor for each. */
  private static ResourceProfile resized(ResourceProfile own, ExecutorSize size, int cores) {
    ExecutorResourceRequests executor = size.requests().cores(cores);
    List<String> builtIn = Arrays.asList(ResourceProfile.allSupportedExecutorResources());
    for (ExecutorResourceRequest r : own.executorResourcesJMap().values()) {
      if (!builtIn.contains(r.resourceName())) {
        executor.resource(r.resourceName(), r.amount(), r.discoveryScript(), r.vendor());
      }
    }
    TaskResourceRequests task = new TaskResourceRequests();
    own.taskResourcesJMap().values().forEach(task::addRequest);
    task.addRequest(new TaskResourceRequest(ResourceProfile.CPUS(), cores));
    return new ResourceProfileBuilder().require(executor).require(task).build();
  }

  private ExecutorSize size(ResourceProfile profile) {
    return ExecutorSize.of(profile, defaults(), sc.conf());
  }

  private ResourceProfile find(int id) {
    return sc.resourceProfileManager().resourceProfileFromId(id);
  }

  private ResourceProfile defaults() {
    return sc.resourceProfileManager().defaultResourceProfile();
  }
}
