package headroom.spark;

/** An event: a task has climbed. */
public final class Escalation extends Move {
  Escalation() {}
}
