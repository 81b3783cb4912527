/** A hash join whose build side is skewed. Its table is execution memory, and cannot spill. */
public final class HashJoin {
  static final String SQL =
      "SELECT /*+ SHUFFLE_HASH(events) */ cast(length(payload) AS long)"
          + " FROM keys JOIN events USING (key)";

  public static void main(String[] args) throws Exception {
    Plan plan = new Plan(args);
    plan.run(spark -> SkewedTable.query(spark, plan, SQL));
  }
}
