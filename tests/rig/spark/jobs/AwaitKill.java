import java.io.IOException;
import java.nio.file.FileAlreadyExistsException;
import java.nio.file.Files;
import java.nio.file.StandardOpenOption;
import org.apache.spark.SparkEnv;

/** The first attempts of the chosen partitions say where they run, and wait to be killed. */
public final class AwaitKill {
  public static void main(String[] args) throws Exception {
    Plan plan = new Plan(args);
    plan.run(
        spark ->
            plan.partitions(spark)
                .map(
                    p -> {
                      if (plan.isChosen(p) && announce(plan)) {
                        while (!Files.exists(plan.path("release"))) {
                          Thread.sleep(100);
                        }
                      }
                      return plan.workOnHeap(p);
                    })
                .reduce(Long::sum));
  }

  /** Takes the next free file in waiting/. Spark's own count of attempts restarts with a stage. */
  private static boolean announce(Plan plan) throws IOException {
    String where =
        String.format(
            "{\"executor\": \"%s\", \"container\": \"%s\", \"pid\": %d}",
            SparkEnv.get().executorId(),
            System.getenv().getOrDefault("CONTAINER_ID", ""),
            ProcessHandle.current().pid());
    for (int attempt = 0; attempt < plan.get("attempts"); attempt++) {
      try {
        Files.writeString(plan.path("waiting/" + attempt), where, StandardOpenOption.CREATE_NEW);
        return true;
      } catch (FileAlreadyExistsException taken) {
        // by an earlier attempt
      }
    }
    return false;
  }
}
