import org.apache.spark.SparkConf;
import org.apache.spark.SparkContext;

/** Holds its executors and runs nothing, until YARN ends the application. */
public class Idle {
  public static void main(String[] args) throws InterruptedException {
    SparkContext spark = new SparkContext(new SparkConf().setAppName("idle"));
    while (!spark.isStopped()) {
      Thread.sleep(200);
    }
  }
}
