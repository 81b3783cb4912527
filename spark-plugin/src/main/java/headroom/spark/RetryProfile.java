package headroom.spark;

/**
 * What a rung means for the stages of one resource profile. There is one of each; it is immutable.
 */
final class RetryProfile {
  final Rung rung;

  /** The resource profile of the stage. */
  final int stageProfileId;

  /** The resource profile of the executors that run it: the stage's, unless the rung is large. */
  final int executorProfileId;

  /** One such executor's memory, with all its parts. */
  final long memoryMb;

  /** How many of the stage's ordinary tasks it displaces from the stage's own executors. */
  final int slots;

  RetryProfile(Rung rung, int stageProfileId, int executorProfileId, long memoryMb, int slots) {
    this.rung = rung;
    this.stageProfileId = stageProfileId;
    this.executorProfileId = executorProfileId;
    this.memoryMb = memoryMb;
    this.slots = slots;
  }
}
