/**
 * Retries a task that ran out of memory with more room, on stock Spark.
 *
 * <p>{@link headroom.spark.Installer} swaps a {@link headroom.spark.RetryingTaskSet} in for each of
 * Spark's task set managers. That class only adapts Spark's calls; what to do is up to {@link
 * headroom.spark.Ladder} (which rung), {@link headroom.spark.Placement} (which executor) and {@link
 * headroom.spark.Demand} (how many larger executors). {@link headroom.spark.FailureReader} reads a
 * failure, the {@link headroom.spark.ExecutorTracker} knows who shared its executor, and {@link
 * headroom.spark.Climbs} remembers rungs from one attempt of a stage to the next. On Kubernetes,
 * {@link headroom.spark.Pods} completes the larger executors' pods.
 *
 * <p>State is guarded by the task scheduler's lock unless its class says otherwise. Nothing here
 * may block while it holds that lock.
 *
 * <p>One jar serves Scala 2.12 and 2.13, so no call may have a Scala {@code Seq} in its signature.
 * Those go through {@link headroom.spark.Internals}.
 */
package headroom.spark;
