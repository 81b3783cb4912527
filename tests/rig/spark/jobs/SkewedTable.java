import java.util.List;
import java.util.StringJoiner;
import org.apache.spark.api.java.JavaSparkContext;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.unsafe.types.UTF8String;

/** Runs SQL over the view events(key, payload), in which the chosen partitions' keys are large. */
final class SkewedTable {
  private static final int ROWS_PER_MIB = 16;

  /** Runs a query whose rows are counts of payload bytes, and does the work of its last stage. */
  static long query(JavaSparkContext context, Plan plan, String sql) {
    SparkSession spark = SparkSession.builder().getOrCreate();
    int tasks = plan.get("tasks");
    spark.conf().set("spark.sql.shuffle.partitions", tasks);
    spark.conf().set("spark.sql.adaptive.enabled", false); // It would renumber the partitions.

    StringJoiner keys = new StringJoiner(", ", "array(", ")");
    for (int i = 0; i < plan.get("width"); i++) {
      keys.add("'" + keyOf(plan.get("partition") + i, tasks) + "'");
    }
    spark
        .range(0, (long) plan.get("memory") * ROWS_PER_MIB, 1, tasks)
        .selectExpr(
            "explode(" + keys + ") AS key",
            "cast(repeat(lpad(cast(id AS string), 64, '.'), 1024) AS binary) AS payload")
        .createOrReplaceTempView("events");
    spark.range(1).selectExpr("explode(" + keys + ") AS key").createOrReplaceTempView("keys");

    // The work comes first, so that a task that only waits has no claim on execution memory.
    return plan.partitions(context)
        .mapPartitions(partition -> List.of(plan.work(partition.next())).iterator())
        .zipPartitions(
            spark.sql(sql).javaRDD(),
            (work, rows) -> {
              long bytes = 0;
              while (rows.hasNext()) {
                bytes += rows.next().getLong(0);
              }
              return List.of(work.next() + bytes / Ballast.MIB).iterator();
            })
        .reduce(Long::sum);
  }

  /** Returns a key that SQL's hash partitioning sends to a partition. */
  private static String keyOf(int partition, int partitions) {
    for (int i = 0; ; i++) {
      String key = "key" + i;
      if (Math.floorMod(UTF8String.fromString(key).hashCode(), partitions) == partition) {
        return key;
      }
    }
  }
}
