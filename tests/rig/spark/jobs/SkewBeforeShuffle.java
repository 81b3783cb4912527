import scala.Tuple2;

/** The chosen partitions hold much of the heap, in a stage that writes a shuffle. */
public final class SkewBeforeShuffle {
  public static void main(String[] args) throws Exception {
    Plan plan = new Plan(args);
    plan.run(
        spark ->
            plan.partitions(spark)
                .mapToPair(p -> new Tuple2<>(p % 2, plan.workOnHeap(p)))
                .reduceByKey(Long::sum, 2)
                .values()
                .reduce(Long::sum));
  }
}
