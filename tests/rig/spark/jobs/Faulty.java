import org.apache.spark.TaskContext;

/** The chosen partitions fail in a way that no memory mends. */
public final class Faulty {
  public static void main(String[] args) throws Exception {
    Plan plan = new Plan(args);
    plan.run(
        spark ->
            plan.partitions(spark)
                .map(p -> plan.isChosen(p) && isDue(plan) ? fail(plan.text("fault"), p) : plan.work(p))
                .reduce(Long::sum));
  }

  private static boolean isDue(Plan plan) {
    return !plan.text("fault").equals("fluke") || TaskContext.get().attemptNumber() == 0;
  }

  private static long fail(String fault, int partition) {
    if (fault.equals("fluke")) {
      return Ballast.onHeap(Integer.MAX_VALUE).weigh();
    }
    if (fault.equals("huge-array")) {
      return new byte[Integer.MAX_VALUE].length;
    }
    if (fault.equals("exit")) {
      System.exit(7);
    }
    throw new IllegalStateException("partition " + partition + " has a malformed record");
  }
}
