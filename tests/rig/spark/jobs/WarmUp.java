import java.util.List;
import org.apache.spark.SparkConf;
import org.apache.spark.api.java.JavaSparkContext;

/** Loads, in one JVM, the classes that are worth archiving. Its argument is a scratch directory. */
public final class WarmUp {
  public static void main(String[] args) throws Exception {
    SparkConf conf =
        new SparkConf()
            .set("spark.driver.host", "127.0.0.1")
            .set("spark.ui.enabled", "false")
            .set("spark.master.rest.enabled", "false")
            .set("spark.eventLog.enabled", "true")
            .set("spark.eventLog.dir", args[0])
            .set("spark.eventLog.compress", "false");

    // A master and a worker inside the driver. No executor fits, so none is started.
    SparkConf cluster =
        conf.clone()
            .setMaster("local-cluster[1,1,1024]")
            .set("spark.executor.cores", "2")
            .set("spark.dynamicAllocation.enabled", "true");
    new JavaSparkContext(cluster).close();

    // An executor inside the driver.
    try (JavaSparkContext spark = new JavaSparkContext(conf.setMaster("local[2]"))) {
      spark.parallelize(List.of(1, 2), 2).groupBy(n -> n).count();
      Plan plan = new Plan("memory=1 partition=0 width=1 tasks=2 work=0".split(" "));
      SkewedTable.query(spark, plan, HashJoin.SQL);
    }
  }
}
