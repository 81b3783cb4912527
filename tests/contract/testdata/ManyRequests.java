import java.util.ArrayList;
import java.util.List;
import org.apache.hadoop.yarn.api.ApplicationMasterProtocol;
import org.apache.hadoop.yarn.api.protocolrecords.AllocateRequest;
import org.apache.hadoop.yarn.api.protocolrecords.RegisterApplicationMasterRequest;
import org.apache.hadoop.yarn.api.records.Priority;
import org.apache.hadoop.yarn.api.records.Resource;
import org.apache.hadoop.yarn.api.records.ResourceRequest;
import org.apache.hadoop.yarn.client.ClientRMProxy;
import org.apache.hadoop.yarn.conf.YarnConfiguration;

/** A master that asks for a container on each of 4,000 hosts, as a job whose input lies on all of them does. */
public class ManyRequests {
  public static void main(String[] args) throws Exception {
    ApplicationMasterProtocol scheduler =
        ClientRMProxy.createRMProxy(new YarnConfiguration(), ApplicationMasterProtocol.class);
    scheduler.registerApplicationMaster(RegisterApplicationMasterRequest.newInstance("", 0, ""));
    List<ResourceRequest> requests = new ArrayList<>();
    for (int i = 0; i < 4000; i++) {
      requests.add(
          ResourceRequest.newInstance(Priority.newInstance(1), "dn-" + i, Resource.newInstance(128, 1), 1));
    }
    scheduler.allocate(AllocateRequest.newInstance(0, 0, requests, List.of(), null));
    Thread.sleep(600_000);
  }
}
