import java.util.List;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.yarn.conf.YarnConfiguration;
import org.apache.hadoop.yarn.server.nodemanager.*;
import org.apache.hadoop.yarn.server.nodemanager.webapp.WebServer;
import org.apache.hadoop.yarn.server.resourcemanager.ResourceManager;
import org.apache.hadoop.yarn.server.security.ApplicationACLsManager;

/**
 * Runs a ResourceManager and a NodeManager in the directory given, and prints the first's URL.
 */
public class Yarn {
  public static void main(String[] args) throws Exception {
    Configuration conf = new YarnConfiguration();
    conf.set("hadoop.tmp.dir", args[0] + "/tmp");
    conf.set("hadoop.http.staticuser.user", System.getProperty("user.name"));
    conf.set("yarn.is.minicluster", "true"); // so that the ports chosen are written back
    conf.set("yarn.cluster.max-application-priority", "10");
    conf.set("yarn.scheduler.capacity.root.queues", "default,etl");
    conf.set("yarn.scheduler.capacity.root.default.capacity", "60");
    conf.set("yarn.scheduler.capacity.root.etl.capacity", "40");
    conf.set("yarn.scheduler.capacity.root.etl.maximum-capacity", "80");
    conf.set("yarn.scheduler.capacity.root.etl.queues", "daily,hourly");
    conf.set("yarn.scheduler.capacity.root.etl.daily.capacity", "25");
    conf.set("yarn.scheduler.capacity.root.etl.daily.maximum-capacity", "50");
    conf.set("yarn.scheduler.capacity.root.etl.hourly.capacity", "75");
    conf.set("yarn.resourcemanager.nodemanagers.heartbeat-interval-ms", "100");
    conf.set("yarn.nodemanager.log-dirs", args[0] + "/logs");
    conf.set("yarn.nodemanager.disk-health-checker.enable", "false");
    conf.set("yarn.nodemanager.vmem-check-enabled", "false");
    for (String port : List.of("", "admin.", "scheduler.", "resource-tracker.", "webapp.")) {
      conf.set("yarn.resourcemanager." + port + "address", "127.0.0.1:0");
    }
    for (String port : List.of("", "localizer.", "collector-service.", "webapp.")) {
      conf.set("yarn.nodemanager." + port + "address", "127.0.0.1:0");
    }

    ResourceManager manager = new ResourceManager();
    manager.init(conf);
    manager.start();
    NodeManager node = new NodeWithoutPages();
    node.init(new YarnConfiguration(manager.getConfig()));
    node.start();

    System.out.println("http://" + manager.getConfig().get("yarn.resourcemanager.webapp.address"));
    Thread.currentThread().join();
  }

  /** Guice serves one web application in a JVM, the last to start. */
  static class NodeWithoutPages extends NodeManager {
    @Override
    protected WebServer createWebServer(
        Context context, ResourceView view, ApplicationACLsManager acls, LocalDirsHandlerService dirs) {
      return new WebServer(context, view, acls, dirs) {
        @Override
        protected void serviceStart() {}
      };
    }
  }
}
