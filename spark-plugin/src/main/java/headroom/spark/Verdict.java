package headroom.spark;

import java.util.OptionalInt;
import org.apache.spark.TaskFailedReason;

/** What Spark is to be told of a failed attempt. It is immutable. */
final class Verdict {
  final TaskFailedReason reason;

  /** The task's index, if the failure is to count against nothing. */
  final OptionalInt forgiven;

  Verdict(TaskFailedReason reason, OptionalInt forgiven) {
    this.reason = reason;
    this.forgiven = forgiven;
  }

  static Verdict stock(TaskFailedReason reason) {
    return new Verdict(reason, OptionalInt.empty());
  }
}
