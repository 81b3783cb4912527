import java.util.List;
import org.apache.spark.network.TransportContext;
import org.apache.spark.network.shuffle.ExternalBlockHandler;
import org.apache.spark.network.util.MapConfigProvider;
import org.apache.spark.network.util.TransportConf;

/**
 * Spark's external shuffle service on the given port of loopback. The one inside a worker listens
 * on every interface, and has no setting for that.
 */
public final class LoopbackShuffleService {
  public static void main(String[] args) throws Exception {
    TransportConf conf = new TransportConf("shuffle", MapConfigProvider.EMPTY);
    new TransportContext(conf, new ExternalBlockHandler(conf, null), true)
        .createServer("127.0.0.1", Integer.parseInt(args[0]), List.of());
    System.out.println("serving shuffle files");
    Thread.currentThread().join();
  }
}
