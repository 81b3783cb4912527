import io.trino.tpch.TpchEntity;
import io.trino.tpch.TpchTable;
import java.io.Writer;
import java.nio.file.Files;
import java.nio.file.Path;

/** Writes TPC-H tables as dbgen does. Its arguments are a directory, a scale factor and the tables. */
public final class Generate {
  public static void main(String[] args) throws Exception {
    double scale = Double.parseDouble(args[1]);
    for (int i = 2; i < args.length; i++) {
      try (Writer out = Files.newBufferedWriter(Path.of(args[0], args[i]))) {
        for (TpchEntity row : TpchTable.getTable(args[i]).createGenerator(scale, 1, 1)) {
          out.write(row.toLine());
          out.write('\n');
        }
      }
    }
  }
}
