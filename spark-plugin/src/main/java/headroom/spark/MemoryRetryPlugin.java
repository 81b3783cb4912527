package headroom.spark;

import org.apache.spark.api.plugin.DriverPlugin;
import org.apache.spark.api.plugin.ExecutorPlugin;
import org.apache.spark.api.plugin.SparkPlugin;

/** The class to name in {@code spark.plugins}. */
public final class MemoryRetryPlugin implements SparkPlugin {
  @Override
  public DriverPlugin driverPlugin() {
    return new Installer(System::nanoTime);
  }

  @Override
  public ExecutorPlugin executorPlugin() {
    return new OomReporter();
  }
}
