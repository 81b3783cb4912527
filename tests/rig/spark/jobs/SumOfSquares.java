import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.stream.Collectors;
import java.util.stream.LongStream;
import org.apache.spark.SparkConf;
import org.apache.spark.api.java.JavaSparkContext;

/**
 * Adds up the squares of 1 to N. Each task leaves its container's id in DIR/busy, and then waits
 * until DIR/finish exists.
 *
 * <p>Arguments: DIR N TASKS
 */
public class SumOfSquares {
  public static void main(String[] args) {
    String dir = args[0];
    List<Long> numbers =
        LongStream.rangeClosed(1, Long.parseLong(args[1])).boxed().collect(Collectors.toList());
    try (JavaSparkContext spark = new JavaSparkContext(new SparkConf().setAppName("squares"))) {
      System.out.println("application=" + spark.sc().applicationId());
      long sum =
          spark
              .parallelize(numbers, Integer.parseInt(args[2]))
              .mapPartitions(
                  part -> {
                    Files.write(Path.of(dir, "busy", System.getenv("CONTAINER_ID")), new byte[0]);
                    while (!Files.exists(Path.of(dir, "finish"))) {
                      Thread.sleep(100);
                    }
                    return part;
                  })
              .map(n -> n * n)
              .reduce(Long::sum);
      System.out.println("answer=" + sum);
    }
  }
}
