package headroom.spark;

import io.fabric8.kubernetes.api.model.Quantity;
import io.fabric8.kubernetes.api.model.ResourceRequirements;
import java.util.HashMap;
import java.util.Map;
import java.util.OptionalInt;
import org.apache.spark.SparkConf;
import org.apache.spark.util.Utils;

/**
 * Makes a larger executor's pod differ from the stage's own in memory alone. For any profile but
 * the default, Spark ignores the settings for a pod's cpus and drops the resources of its template.
 * The pod would have no cpu limit, for which many namespaces refuse it.
 *
 * <p>Spark's allocator calls this from its own threads, so it has a lock of its own.
 */
final class Pods {
  private static final String STEPS = "spark.kubernetes.executor.pod.featureSteps";
  private static final String MEMORY = "memory";

  private final Demand demand;
  private final FailureLimit failureLimit;

  /** By profile, what its latest pod asked for. */
  private final Map<Integer, ResourceRequirements> latest = new HashMap<>();

  Pods(Demand demand, FailureLimit failureLimit) {
    this.demand = demand;
    this.failureLimit = failureLimit;
  }

  /** Must run before Spark makes its scheduler, which asks for the first pods. */
  void install(SparkConf conf) {
    // Such a master can also be served by a cluster manager that is not Spark's own.
    if (Utils.classIsLoadable("org.apache.spark.deploy.k8s.SparkPod")) {
      PodStep.serve(this);
      // Last, so that it sees what the job's own steps do.
      String own = conf.get(STEPS, "").trim();
      conf.set(STEPS, (own.isEmpty() ? "" : own + ",") + PodStep.class.getName());
    }
  }

  /** Takes the resources of a pod that is about to be requested, and mends a larger executor's. */
  synchronized void requesting(int profileId, ResourceRequirements resources) {
    OptionalInt stageProfileId = demand.stageProfileOf(profileId);
    if (!stageProfileId.isPresent()) {
      latest.put(profileId, resources);
      return;
    }
    failureLimit.allowRefusal();
    ResourceRequirements own = latest.get(stageProfileId.getAsInt());
    if (own != null) {
      resources.setRequests(merge(resources.getRequests(), own.getRequests()));
      resources.setLimits(merge(resources.getLimits(), own.getLimits()));
    }
  }

  private static Map<String, Quantity> merge(
      Map<String, Quantity> larger, Map<String, Quantity> own) {
    Map<String, Quantity> merged = new HashMap<>(larger);
    own.forEach(
        (name, amount) -> {
          if (!MEMORY.equals(name)) {
            merged.put(name, amount);
          }
        });
    return merged;
  }
}
