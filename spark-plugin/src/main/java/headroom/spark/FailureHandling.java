package headroom.spark;

import java.util.OptionalInt;
import org.apache.spark.TaskFailedReason;

/** What Spark is to be told of a failed attempt. It is immutable. */
final class FailureHandling {
  final TaskFailedReason reason;

  /** The task's index, if the failure is to count against nothing. */
  final OptionalInt uncounted;

  FailureHandling(TaskFailedReason reason, OptionalInt uncounted) {
    this.reason = reason;
    this.uncounted = uncounted;
  }

  static FailureHandling stock(TaskFailedReason reason) {
    return new FailureHandling(reason, OptionalInt.empty());
  }
}
