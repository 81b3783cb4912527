/** The driver builds a large table, and holds it through a stage. */
public final class DriverTable {
  public static void main(String[] args) throws Exception {
    Plan plan = new Plan(args);
    plan.run(
        spark -> {
          Ballast table = Ballast.onHeap(plan.get("memory") * plan.get("width"));
          return plan.partitions(spark).map(plan::work).reduce(Long::sum) + table.weigh();
        });
  }
}
