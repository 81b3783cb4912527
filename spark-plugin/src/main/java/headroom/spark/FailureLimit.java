package headroom.spark;

import java.lang.reflect.Field;
import org.apache.spark.SparkContext;
import org.apache.spark.deploy.ExecutorFailureTracker;

/**
 * YARN and Kubernetes fail an application over lost executors, a small one after 3, and one task's
 * ladder can cost 5. This raises Spark's default limit. One that the user has set stays.
 */
final class FailureLimit {
  private static final String KEY = "spark.executor.maxNumFailures";
  private static final String MASTER = "org.apache.spark.deploy.yarn.ApplicationMaster";
  private static final int ONE_LADDER = Rung.values().length - 1;

  /** The application master and its limit, if this driver runs inside it. */
  private Object master;

  private Field limit;

  /** Must run before Spark makes its scheduler, which hands the setting on. */
  void allowOneLadder(SparkContext sc) {
    boolean yarn = "yarn".equals(sc.master());
    if (sc.conf().contains(KEY) || !yarn && !sc.master().startsWith("k8s:")) {
      return;
    }
    if (yarn && "cluster".equals(sc.deployMode())) {
      findMaster(); // which has read its settings already
      raise(ONE_LADDER);
    } else {
      int stock = ExecutorFailureTracker.maxNumExecutorFailures(sc.conf());
      sc.conf().set(KEY, Integer.toString(plus(stock, ONE_LADDER)));
    }
  }

  /** Makes up for one executor's death, where the limit can be reached: in YARN's cluster mode. */
  void pardon() {
    raise(1);
  }

  private void raise(int failures) {
    if (master != null) {
      Internals.set(limit, master, plus(Internals.get(limit, master, Integer.class), failures));
    }
  }

  private void findMaster() {
    try {
      Class<?> type = Class.forName(MASTER);
      Class<?> companion = Class.forName(MASTER + "$");
      limit = Internals.field(type, "maxNumExecutorFailures", int.class);
      master =
          Internals.field(companion, "master", type).get(companion.getField("MODULE$").get(null));
    } catch (ReflectiveOperationException e) {
      throw new Declined("this Spark's internals differ: " + e, e);
    }
  }

  private static int plus(int limit, int failures) {
    return (int) Math.min((long) limit + failures, Integer.MAX_VALUE);
  }
}
