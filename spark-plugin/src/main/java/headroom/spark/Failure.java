package headroom.spark;

/** An attempt that ended, or may have ended, for want of memory. It is immutable. */
final class Failure {
  final long taskId;
  final String executorId;
  final int executorCores;
  final Symptom symptom;

  Failure(long taskId, ExecutorState executor, Symptom symptom) {
    this.taskId = taskId;
    this.executorId = executor.id;
    this.executorCores = executor.cores;
    this.symptom = symptom;
  }
}
