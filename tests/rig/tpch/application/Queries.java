import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.SparkSession;

/**
 * Runs the queries 0.sql, 1.sql and so on of a directory, and writes 0.answer, 1.answer and so on
 * beside them. Its arguments are that directory, the storage's URL, the MiB that each executor
 * holds, and a name=parts for each table.
 */
public final class Queries {
  public static void main(String[] args) throws Exception {
    Path dir = Path.of(args[0]);
    SparkSession spark =
        SparkSession.builder().config("spark.sql.datetime.java8API.enabled", true).getOrCreate();
    for (int i = 3; i < args.length; i++) {
      String[] table = args[i].split("=");
      new RemoteTable(args[1], table[0], Integer.parseInt(args[2]))
          .register(spark, Integer.parseInt(table[1]));
    }
    for (int i = 0; Files.exists(dir.resolve(i + ".sql")); i++) {
      List<String> lines = new ArrayList<>();
      for (Row row : spark.sql(Files.readString(dir.resolve(i + ".sql"))).collectAsList()) {
        lines.add(row.mkString("|"));
      }
      Files.write(dir.resolve(i + ".answer"), lines);
    }
    spark.stop();
  }
}
