package headroom.spark;

import static org.junit.jupiter.api.Assertions.assertEquals;

import io.fabric8.kubernetes.api.model.Quantity;
import io.fabric8.kubernetes.api.model.ResourceRequirements;
import java.util.Map;
import java.util.TreeMap;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** What Kubernetes is asked for, and what its refusals cost. */
class PodsTest extends Timeline {
  private static final int USERS_PROFILE = Integer.MAX_VALUE;

  /** Takes each list as "memory=1Gi cpu=2". */
  private static ResourceRequirements pod(String requests, String limits) {
    ResourceRequirements pod = new ResourceRequirements();
    pod.setRequests(quantities(requests));
    pod.setLimits(quantities(limits));
    return pod;
  }

  private static Map<String, Quantity> quantities(String list) {
    Map<String, Quantity> quantities = new TreeMap<>();
    for (String entry : list.split(" ")) {
      quantities.put(entry.split("=")[0], new Quantity(entry.split("=")[1]));
    }
    return quantities;
  }

  /** Has a task climb to 2x, and returns that profile. */
  private int climb() {
    ScriptedExecutor base = join();
    submit(1);
    base.task(0).raise(POOL_EMPTY);
    return requestedProfile("2g").id();
  }

  @Test
  void aLargerPodDiffersFromTheStagesOwnInMemoryAlone() {
    start();
    plugin.pods.requesting(0, pod("memory=1Gi cpu=500m ephemeral-storage=9Gi", "memory=1Gi cpu=4"));
    plugin.pods.requesting(USERS_PROFILE, pod("memory=7Gi cpu=7", "memory=7Gi cpu=7"));

    ResourceRequirements larger = pod("memory=2Gi cpu=4", "memory=2Gi");
    plugin.pods.requesting(climb(), larger);
    assertEquals(pod("memory=2Gi cpu=500m ephemeral-storage=9Gi", "memory=2Gi cpu=4"), larger);
  }

  @Test
  void aPodOfTheUsersOwnProfileIsLeftAsItIs() {
    start();
    plugin.pods.requesting(0, pod("memory=1Gi cpu=500m", "memory=1Gi cpu=4"));
    climb();

    ResourceRequirements users = pod("memory=7Gi cpu=7", "memory=7Gi");
    plugin.pods.requesting(USERS_PROFILE, users);
    assertEquals(pod("memory=7Gi cpu=7", "memory=7Gi"), users);
  }

  @ParameterizedTest(name = "{0}")
  @CsvSource({"where a refusal is a failure, true, 5", "and only there, false, 2"})
  void eachRequestForALargerPodRaisesTheLimit(String why, boolean counts, int limit) {
    start("executor.maxNumFailures=2", ScriptedCluster.COUNTS_REFUSALS + "=" + counts);
    int large = climb();
    for (int second = 0; second < 3; second++) {
      plugin.pods.requesting(0, pod("memory=1Gi", "memory=1Gi"));
      plugin.pods.requesting(large, pod("memory=2Gi", "memory=2Gi"));
    }
    assertEquals(limit, driver.backend.failureLimit(), why);
  }
}
