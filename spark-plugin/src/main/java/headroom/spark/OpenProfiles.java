package headroom.spark;

import java.lang.reflect.Field;
import org.apache.spark.SparkContext;
import org.apache.spark.resource.ResourceProfile;
import org.apache.spark.resource.ResourceProfileManager;

/**
 * Spark's registry of resource profiles, except that a stage is also offered the larger executors
 * for which its tasks wait. It shares all its state with the original, which parts of Spark keep.
 */
final class OpenProfiles extends ResourceProfileManager {
  private final Demand demand;

  private OpenProfiles(SparkContext sc, Demand demand) {
    super(sc.conf(), sc.listenerBus());
    this.demand = demand;
  }

  static void install(SparkContext sc, Demand demand) {
    Field slot =
        Internals.field(
            SparkContext.class, "_resourceProfileManager", ResourceProfileManager.class);
    OpenProfiles open = new OpenProfiles(sc, demand);
    Internals.copyFields(ResourceProfileManager.class, sc.resourceProfileManager(), open);
    Internals.set(slot, sc, open);
  }

  @Override
  public void addResourceProfile(ResourceProfile profile) {
    // Spark's constructor calls this, and would announce the default profile a second time.
    if (demand != null) {
      super.addResourceProfile(profile);
    }
  }

  @Override
  public boolean canBeScheduled(int stageProfileId, int executorProfileId) {
    return super.canBeScheduled(stageProfileId, executorProfileId)
        || demand.wants(stageProfileId, executorProfileId);
  }

  @Override
  public String logName() {
    return ResourceProfileManager.class.getName();
  }
}
