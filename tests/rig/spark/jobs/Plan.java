import java.io.Serializable;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.Map;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.apache.spark.SparkConf;
import org.apache.spark.api.java.JavaRDD;
import org.apache.spark.api.java.JavaSparkContext;

/** A job's NAME=VALUE arguments, which are the fields of Go's Workload, and what all jobs share. */
public final class Plan implements Serializable {
  /** The stage that sets a job apart. It returns its share of the answer. */
  public interface Stage {
    long run(JavaSparkContext spark) throws Exception;
  }

  private final Map<String, String> args = new HashMap<>();

  public Plan(String[] args) {
    for (String arg : args) {
      String[] pair = arg.split("=", 2);
      this.args.put(pair[0], pair[1]);
    }
  }

  public String text(String name) {
    return args.get(name);
  }

  public int get(String name) {
    return Integer.parseInt(text(name));
  }

  public Path path(String name) {
    return Path.of(text("dir"), name);
  }

  public boolean isChosen(int partition) {
    return partition >= get("partition") && partition < get("partition") + get("width");
  }

  /** Returns how many MiB a partition has to hold. */
  public int memory(int partition) {
    return isChosen(partition) ? get("memory") : 0;
  }

  /** Returns an RDD in which each partition holds its own number. */
  public JavaRDD<Integer> partitions(JavaSparkContext spark) {
    int tasks = get("tasks");
    return spark.parallelize(IntStream.range(0, tasks).boxed().collect(Collectors.toList()), tasks);
  }

  /** Does a task's ordinary work. */
  public long work(int partition) throws InterruptedException {
    Thread.sleep(get("work"));
    return (partition + 1L) * (partition + 1L);
  }

  /** Does it while holding the partition's memory on the heap. */
  public long workOnHeap(int partition) throws InterruptedException {
    Ballast ballast = Ballast.onHeap(memory(partition));
    return work(partition) + ballast.weigh();
  }

  /** Runs the stage between the ordinary ones, and gives the answer. */
  public void run(Stage stage) throws Exception {
    try (JavaSparkContext spark = new JavaSparkContext(new SparkConf())) {
      Files.writeString(path("app"), spark.sc().applicationId());
      long answer = ordinary(spark, get("before")) + stage.run(spark) + ordinary(spark, get("after"));
      Files.writeString(path("answer"), Long.toString(answer));
      System.out.println("answer=" + answer);
    }
  }

  private long ordinary(JavaSparkContext spark, int stages) {
    long sum = 0;
    for (int i = 0; i < stages; i++) {
      sum += partitions(spark).map(this::work).reduce(Long::sum);
    }
    return sum;
  }
}
