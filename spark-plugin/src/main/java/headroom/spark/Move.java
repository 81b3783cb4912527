package headroom.spark;

import org.apache.spark.scheduler.SparkListenerEvent;

/** An event about one partition's place on the ladder. Its fields are a stored format. */
public abstract class Move implements SparkListenerEvent {
  public int version = 1;
  public int stageId;
  public int stageAttempt;
  public int partition;

  // The attempt that failed.
  public long taskId;
  public String executorId;
  public String signature;
  public String evidence;

  // What the next one gets.
  public String rung;
  public double cpus;
  public int profileId;
  public long memoryMb;

  Move() {}
}
