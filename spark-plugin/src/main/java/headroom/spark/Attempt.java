package headroom.spark;

/** One run of a task. */
final class Attempt {
  final int index;
  final RetryProfile profile;
  final ExecutorState executor;
  final double cpus;

  // The rest is kept by its ExecutorState.

  /** How many attempts had started on its executor when it started, and when it ended. */
  long arrival;

  long arrivalsAtEnd;

  /** Whether it has had a neighbour, and when the last one left. */
  boolean shared;

  long sharedUntil;

  /** Whether it is settled that nothing else can have taken the memory, and if so, the answer. */
  boolean ranAloneDecided;

  boolean ranAlone;

  Attempt(int index, RetryProfile profile, ExecutorState executor, double cpus) {
    this.index = index;
    this.profile = profile;
    this.executor = executor;
    this.cpus = cpus;
  }

  boolean isRetry() {
    return profile.rung != Rung.BASE;
  }
}
