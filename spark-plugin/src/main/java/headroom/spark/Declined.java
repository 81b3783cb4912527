package headroom.spark;

/** Says why the plugin leaves this Spark as it is. */
final class Declined extends RuntimeException {
  private static final long serialVersionUID = 1;

  Declined(String reason) {
    super(reason);
  }

  Declined(String reason, Throwable cause) {
    super(reason, cause);
  }
}
