package headroom.spark;

/** What a failure's text says of memory. It is immutable. */
final class Symptom {
  static final Symptom NONE = new Symptom(Signature.NONE, "");

  final Signature signature;

  /** The line that says so. */
  final String evidence;

  private Symptom(Signature signature, String evidence) {
    this.signature = signature;
    this.evidence = evidence;
  }

  static Symptom of(String text) {
    Signature signature = Signature.of(text);
    return signature == Signature.NONE ? NONE : new Symptom(signature, signature.evidence(text));
  }

  /** Tells whether the executor ran out of something, even if more memory would not help. */
  boolean isExhaustion() {
    return signature.isMemory() || signature == Signature.UNFIXABLE;
  }
}
