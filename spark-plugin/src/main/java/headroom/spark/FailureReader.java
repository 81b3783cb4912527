package headroom.spark;

import org.apache.spark.ExceptionFailure;
import org.apache.spark.ExecutorLostFailure;
import org.apache.spark.FetchFailed;
import org.apache.spark.SparkConf;
import org.apache.spark.TaskFailedReason;
import org.apache.spark.executor.Executor$;

/**
 * Reads why a task failed. Of those that die together, some report the OOM and some only a loss.
 */
final class FailureReader {
  private FailureReader() {}

  /** Returns the task's symptom, and marks its executor as dying if the error is fatal. */
  static Symptom examine(TaskFailedReason reason, Attempt attempt, SparkConf conf) {
    ExecutorState executor = attempt.executor;
    if (reason instanceof ExceptionFailure) {
      Symptom own = Symptom.of(reason.toErrorString());
      if (own.isExhaustion() && isFatal((ExceptionFailure) reason, conf)) {
        executor.markDying(own, attempt);
      }
      // In a JVM that is shutting down, anything may be thrown.
      return own.isExhaustion() ? own : executor.fatalOr(own);
    }
    if (reason instanceof ExecutorLostFailure) {
      ExecutorLostFailure loss = (ExecutorLostFailure) reason;
      return loss.exitCausedByApp()
          ? executor.fatalOr(Symptom.of(loss.toErrorString()))
          : Symptom.NONE;
    }
    if (reason instanceof FetchFailed) {
      // Netty's buffers are the fetcher's own. Any other OOM in the text is the server's.
      Symptom own = Symptom.of(reason.toErrorString());
      return own.signature == Signature.DIRECT ? own : Symptom.NONE;
    }
    return Symptom.NONE;
  }

  private static boolean isFatal(ExceptionFailure failure, SparkConf conf) {
    int depth = conf.getInt("spark.executor.killOnFatalError.depth", 5);
    return failure.exception().isDefined()
        ? Executor$.MODULE$.isFatalError(failure.exception().get(), depth)
        : depth > 0 && OutOfMemoryError.class.getName().equals(failure.className());
  }
}
