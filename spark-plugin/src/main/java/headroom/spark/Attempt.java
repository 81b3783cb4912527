package headroom.spark;

/** One run of a task. */
final class Attempt {
  final int index;
  final RetryProfile profile;
  final Tenancy executor;
  final double cpus;

  /**
   * Whether it has had a neighbour, and when the last one left. Its {@link Tenancy} keeps these.
   */
  boolean shared;

  long sharedUntil;

  /** Whether nothing else can have taken the memory when it ended. Unknown until then. */
  Boolean ranAlone;

  Attempt(int index, RetryProfile profile, Tenancy executor, double cpus) {
    this.index = index;
    this.profile = profile;
    this.executor = executor;
    this.cpus = cpus;
  }

  boolean isRetry() {
    return profile.rung != Rung.BASE;
  }
}
