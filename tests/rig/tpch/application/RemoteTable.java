import java.io.BufferedReader;
import java.io.IOException;
import java.io.InputStreamReader;
import java.io.UncheckedIOException;
import java.math.BigDecimal;
import java.net.Proxy;
import java.net.URI;
import java.net.URLConnection;
import java.nio.charset.StandardCharsets;
import java.time.LocalDate;
import java.util.Iterator;
import java.util.Map;
import java.util.stream.IntStream;
import org.apache.spark.TaskContext;
import org.apache.spark.api.java.JavaRDD;
import org.apache.spark.api.java.JavaSparkContext;
import org.apache.spark.api.java.function.FlatMapFunction;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.RowFactory;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.types.DataType;
import org.apache.spark.sql.types.DateType;
import org.apache.spark.sql.types.DecimalType;
import org.apache.spark.sql.types.LongType;
import org.apache.spark.sql.types.StructField;
import org.apache.spark.sql.types.StructType;
import org.apache.spark.util.TaskCompletionListener;

/** A TPC-H table of which each task reads one part over HTTP. */
final class RemoteTable implements FlatMapFunction<Integer, Row> {
  private static final long serialVersionUID = 1;

  private static final Map<String, String> COLUMNS =
      Map.of(
          "lineitem",
          """
          l_orderkey long, l_partkey long, l_suppkey long, l_linenumber long, l_quantity decimal(12,2),
          l_extendedprice decimal(12,2), l_discount decimal(12,2), l_tax decimal(12,2), l_returnflag string,
          l_linestatus string, l_shipdate date, l_commitdate date, l_receiptdate date, l_shipinstruct string,
          l_shipmode string, l_comment string""",
          "orders",
          """
          o_orderkey long, o_custkey long, o_orderstatus string, o_totalprice decimal(12,2), o_orderdate date,
          o_orderpriority string, o_clerk string, o_shippriority long, o_comment string""",
          "customer",
          """
          c_custkey long, c_name string, c_address string, c_nationkey long, c_phone string,
          c_acctbal decimal(12,2), c_mktsegment string, c_comment string""",
          "part",
          """
          p_partkey long, p_name string, p_mfgr string, p_brand string, p_type string, p_size long,
          p_container string, p_retailprice decimal(12,2), p_comment string""");

  private final String storage;
  private final String name;
  private final int workingSet;
  private final StructType schema;

  RemoteTable(String storage, String name, int workingSet) {
    this.storage = storage;
    this.name = name;
    this.workingSet = workingSet;
    this.schema = StructType.fromDDL(COLUMNS.get(name));
  }

  void register(SparkSession spark, int parts) {
    JavaRDD<Row> rows =
        JavaSparkContext.fromSparkContext(spark.sparkContext())
            .parallelize(IntStream.range(0, parts).boxed().toList(), parts)
            .flatMap(this);
    spark.createDataFrame(rows, schema).createOrReplaceTempView(name);
  }

  @Override
  public Iterator<Row> call(Integer part) throws IOException {
    WorkingSet.growTowards(workingSet);
    URLConnection connection =
        URI.create(storage + "/" + name + "/" + part).toURL().openConnection(Proxy.NO_PROXY);
    BufferedReader text =
        new BufferedReader(
            new InputStreamReader(connection.getInputStream(), StandardCharsets.US_ASCII));
    TaskContext.get().addTaskCompletionListener((TaskCompletionListener) task -> close(text));
    return text.lines().map(this::parse).iterator();
  }

  private static void close(BufferedReader text) {
    try {
      text.close();
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  private Row parse(String line) {
    StructField[] fields = schema.fields();
    Object[] values = new Object[fields.length];
    for (int i = 0, start = 0; i < values.length; i++) {
      int end = line.indexOf('|', start);
      values[i] = value(fields[i].dataType(), line.substring(start, end));
      start = end + 1;
    }
    return RowFactory.create(values);
  }

  private static Object value(DataType type, String text) {
    if (type instanceof LongType) {
      return Long.valueOf(text);
    }
    if (type instanceof DecimalType) {
      return new BigDecimal(text);
    }
    if (type instanceof DateType) {
      // LocalDate.parse takes longer than all the rest of a row.
      return LocalDate.of(
          Integer.parseInt(text, 0, 4, 10),
          Integer.parseInt(text, 5, 7, 10),
          Integer.parseInt(text, 8, 10, 10));
    }
    return text;
  }
}
