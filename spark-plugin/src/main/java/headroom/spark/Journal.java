package headroom.spark;

import java.util.List;
import java.util.stream.Collectors;
import org.apache.spark.SparkContext;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Writes to the driver's log and to the event log. {@code headroom spark diagnose} reads both. */
final class Journal {
  private static final Logger LOG = LoggerFactory.getLogger(MemoryRetryPlugin.class);

  private final SparkContext sc;

  Journal(SparkContext sc) {
    this.sc = sc;
  }

  void installed(List<Rung> rungs) {
    String names = rungs.stream().map(Rung::toString).collect(Collectors.joining(" "));
    LOG.info("Headroom: installed, with rungs {}", names);
    sc.listenerBus().post(new PluginStatus("installed", "", rungs.contains(Rung.X2)));
  }

  void declined(String reason) {
    LOG.warn("Headroom: declined: {}", reason);
    sc.listenerBus().post(new PluginStatus("declined", reason, false));
  }

  void notShipped() {
    LOG.warn(
        "Headroom: executors do not get the plugin's jar, so a heap OOM will look like an eviction; add the jar to spark.yarn.dist.jars");
  }

  void faulted(Throwable fault) {
    String reason = fault instanceof Declined ? fault.getMessage() : fault.toString();
    LOG.error("Headroom: faulted: {}; the job goes on as on stock Spark", reason, fault);
    sc.listenerBus().post(new PluginStatus("faulted", reason, false));
  }

  void climbs(Escalation e) {
    LOG.warn(
        "Headroom: stage {} partition {} climbs to {} after {}: {}",
        e.stageId,
        e.partition,
        e.rung,
        e.signature,
        e.evidence);
    sc.listenerBus().post(e);
  }

  void stays(Standstill e) {
    LOG.warn(
        "Headroom: stage {} partition {} stays at {} after {} ({}): {}",
        e.stageId,
        e.partition,
        e.rung,
        e.signature,
        e.reason,
        e.evidence);
    sc.listenerBus().post(e);
  }
}
