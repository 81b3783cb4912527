package headroom.spark;

import org.apache.spark.deploy.k8s.KubernetesExecutorConf;
import org.apache.spark.deploy.k8s.SparkPod;
import org.apache.spark.deploy.k8s.features.KubernetesExecutorCustomFeatureConfigStep;
import org.slf4j.LoggerFactory;

/**
 * Shows each executor's pod to {@link Pods} just before Spark asks Kubernetes for it. The plugin
 * adds this class to the job's feature steps itself.
 */
public final class PodStep implements KubernetesExecutorCustomFeatureConfigStep {
  /** Spark makes a step from its class's name, and a JVM has one context at a time. */
  private static volatile Pods pods;

  private KubernetesExecutorConf executor;

  static void serve(Pods ofThisContext) {
    pods = ofThisContext;
  }

  @Override
  public void init(KubernetesExecutorConf conf) {
    executor = conf;
  }

  /** An exception from here would leave the job with no executors at all. */
  @Override
  public SparkPod configurePod(SparkPod pod) {
    try {
      if (pods != null) {
        pods.requesting(executor.resourceProfileId(), pod.container().getResources());
      }
    } catch (RuntimeException | LinkageError e) {
      LoggerFactory.getLogger(MemoryRetryPlugin.class)
          .warn("Headroom: an executor's pod stays as Spark made it: {}", e.toString());
    }
    return pod;
  }
}
