package headroom.spark;

/** An event: a task needs more room, or may, and does not get it. */
public final class Standstill extends Move {
  public String reason;

  /** For a history server that has the jar. */
  Standstill() {}

  Standstill(String reason) {
    this.reason = reason;
  }
}
