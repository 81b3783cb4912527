/** The chosen partitions hold direct buffers, as a native codec or Arrow would. */
public final class DirectBuffers {
  public static void main(String[] args) throws Exception {
    Plan plan = new Plan(args);
    plan.run(
        spark ->
            plan.partitions(spark)
                .map(
                    p -> {
                      Ballast ballast = Ballast.direct(plan.memory(p));
                      return plan.work(p) + ballast.weigh();
                    })
                .reduce(Long::sum));
  }
}
