package headroom.spark;

import java.util.Map;
import java.util.Optional;
import org.apache.spark.scheduler.TaskSet;

/** Moves the partitions of one stage up and down the ladder, and has each move recorded. */
final class Escalator {
  private final Retries retries;
  private final TaskSet set;
  private final double stageCpus;
  private final Map<Integer, Climb> byPartition;
  private final RetryProfile base;

  Escalator(Retries retries, TaskSet set, double stageCpus) {
    this.retries = retries;
    this.set = set;
    this.stageCpus = stageCpus;
    byPartition = retries.climbs.resume(set);
    base = retries.profiles.get(Rung.BASE, set.resourceProfileId(), 0);
  }

  boolean hasClimbers() {
    return !byPartition.isEmpty();
  }

  /** Returns the profile of a task's next attempt. */
  RetryProfile profile(int index) {
    Climb climb = hasClimbers() ? byPartition.get(partition(index)) : null;
    return climb == null ? base : profile(climb);
  }

  /** Takes a failure for memory, and tells whether it is free of charge. */
  boolean climbsForFree(Attempt attempt, Failure failure) {
    Climb climb = byPartition.computeIfAbsent(partition(attempt.index), p -> new Climb());
    climb.failure = failure;
    Rung from = attempt.profile.rung;
    if (climb.rung.isAbove(from)) {
      return true; // Another copy of the task failed first.
    }
    Signature signature = failure.symptom.signature;
    Rung next = Ladder.next(from, signature, attempt.ranAlone, stageCpus, failure.executorCores);
    Optional<String> obstacle = obstacle(climb, from, next);
    if (obstacle.isPresent()) {
      retries.journal.stays(move(new Standstill(obstacle.get()), attempt.index, climb));
      return false;
    }
    climb.rung = next;
    retries.journal.climbs(move(new Escalation(), attempt.index, climb));
    if (!next.isAbove(climb.highest)) {
      return false;
    }
    climb.highest = next;
    return true;
  }

  private Optional<String> obstacle(Climb climb, Rung from, Rung next) {
    if (next == from) {
      return Optional.of(
          climb.failure.symptom.signature.isMemory()
              ? "that is the last rung"
              : "nothing shows that it ran out of memory");
    }
    if (next.isLarge() && climb.waitedInVain) {
      return Optional.of("a larger executor did not come before");
    }
    return retries.profiles.obstacle(next, set.resourceProfileId());
  }

  /** Lets a task that has waited in vain run on what there is, to succeed or to fail as stock. */
  void stepDown(int index) {
    Climb climb = byPartition.get(partition(index));
    String reason = "no room for " + climb.rung + " came within " + Settings.EXECUTOR_WAIT;
    climb.waitedInVain |= climb.rung.isLarge();
    climb.rung = climb.rung.isLarge() ? Rung.WHOLE_EXECUTOR : Rung.BASE;
    retries.journal.stays(move(new Standstill(reason), index, climb));
  }

  private <M extends Move> M move(M move, int index, Climb climb) {
    RetryProfile profile = profile(climb);
    move.stageId = set.stageId();
    move.stageAttempt = set.stageAttemptId();
    move.partition = partition(index);
    move.taskId = climb.failure.taskId;
    move.executorId = climb.failure.executorId;
    move.signature = climb.failure.symptom.signature.toString();
    move.evidence = climb.failure.symptom.evidence;
    move.rung = climb.rung.toString();
    move.cpus = climb.rung.cpus(stageCpus, climb.failure.executorCores);
    move.profileId = profile.executorProfileId;
    move.memoryMb = profile.memoryMb;
    return move;
  }

  private RetryProfile profile(Climb climb) {
    return retries.profiles.get(climb.rung, set.resourceProfileId(), climb.failure.executorCores);
  }

  private int partition(int index) {
    return set.tasks()[index].partitionId();
  }
}
