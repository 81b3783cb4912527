import java.util.Iterator;
import java.util.stream.IntStream;
import scala.Tuple2;

/** Every task writes a little for the chosen keys, whose groups then do not fit. */
public final class SkewAfterShuffle {
  public static void main(String[] args) throws Exception {
    Plan plan = new Plan(args);
    plan.run(
        spark ->
            plan.partitions(spark)
                .flatMapToPair(p -> records(plan, p))
                .groupByKey(plan.get("tasks"))
                .map(
                    group -> {
                      long sum = plan.work(group._1());
                      for (byte[] value : group._2()) {
                        sum += value.length / Ballast.MIB;
                      }
                      return sum;
                    })
                .reduce(Long::sum));
  }

  /** Returns an empty record with the task's own key, and its share of the large ones. */
  private static Iterator<Tuple2<Integer, byte[]>> records(Plan plan, int task) {
    int memory = plan.get("memory");
    return IntStream.iterate(
            task - plan.get("tasks"), i -> i < memory * plan.get("width"), i -> i + plan.get("tasks"))
        .mapToObj(
            i ->
                i < 0
                    ? new Tuple2<>(task, new byte[0])
                    : new Tuple2<>(plan.get("partition") + i / memory, new byte[Ballast.MIB]))
        .iterator();
  }
}
