/** The chosen partitions hold much of the heap. */
public final class Skew {
  public static void main(String[] args) throws Exception {
    Plan plan = new Plan(args);
    plan.run(spark -> plan.partitions(spark).map(plan::workOnHeap).reduce(Long::sum));
  }
}
