/** Collects a key's values into one row. */
public final class HugeGroup {
  private static final String SQL =
      "SELECT aggregate(collect_list(payload), 0L, (sum, value) -> sum + length(value))"
          + " FROM (SELECT * FROM events DISTRIBUTE BY key) GROUP BY key";

  public static void main(String[] args) throws Exception {
    Plan plan = new Plan(args);
    plan.run(spark -> SkewedTable.query(spark, plan, SQL));
  }
}
