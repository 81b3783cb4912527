import java.util.ArrayList;
import java.util.List;

/**
 * Live data on an executor's heap, where a real one has its caches and hash tables. The tables are
 * too small to fill a heap themselves.
 */
final class WorkingSet {
  /** An executor reaches its full size with this many tasks. */
  private static final int STEPS = 4;

  private static final List<byte[]> held = new ArrayList<>();

  static synchronized void growTowards(int mebibytes) {
    int next = Math.min(mebibytes, held.size() + (mebibytes + STEPS - 1) / STEPS);
    while (held.size() < next) {
      held.add(new byte[1 << 20]);
    }
  }
}
