import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.List;
import java.util.function.IntFunction;

/** Memory that is really taken, a MiB at a time, and that the answer depends on. */
public final class Ballast {
  static final int MIB = 1 << 20;

  private final List<ByteBuffer> blocks = new ArrayList<>();

  private Ballast(int mebibytes, IntFunction<ByteBuffer> allocate) {
    for (int i = 0; i < mebibytes; i++) {
      blocks.add(allocate.apply(MIB).put(MIB - 1, (byte) 1));
    }
  }

  public static Ballast onHeap(int mebibytes) {
    return new Ballast(mebibytes, ByteBuffer::allocate);
  }

  public static Ballast direct(int mebibytes) {
    return new Ballast(mebibytes, ByteBuffer::allocateDirect);
  }

  /** Reads every block back, and returns their number. */
  public long weigh() {
    return blocks.stream().mapToLong(block -> block.get(MIB - 1)).sum();
  }
}
