import java.lang.reflect.Proxy;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.StringJoiner;
import org.apache.hadoop.net.NodeBase;
import org.apache.hadoop.yarn.api.records.*;
import org.apache.hadoop.yarn.conf.YarnConfiguration;
import org.apache.hadoop.yarn.event.*;
import org.apache.hadoop.yarn.server.resourcemanager.*;
import org.apache.hadoop.yarn.server.resourcemanager.rmapp.RMApp;
import org.apache.hadoop.yarn.server.resourcemanager.rmapp.attempt.*;
import org.apache.hadoop.yarn.server.resourcemanager.rmcontainer.*;
import org.apache.hadoop.yarn.server.resourcemanager.rmnode.*;
import org.apache.hadoop.yarn.server.resourcemanager.scheduler.*;
import org.apache.hadoop.yarn.server.resourcemanager.scheduler.capacity.CapacityScheduler;
import org.apache.hadoop.yarn.server.resourcemanager.scheduler.event.*;
import org.apache.hadoop.yarn.util.resource.DominantResourceCalculator;

/**
 * Drives Hadoop's CapacityScheduler as scheduler.go drives Weft's: on one thread, with no sockets.
 * It is spared container tokens, logging, and the events that it sends to the rest of YARN.
 *
 * <p>Arguments: NODES SLOTS CONTAINER_MB FAN_OUT APPLICATIONS PERIOD_MS. It prints the allocations,
 * and the nanoseconds of wall and CPU time that they took.
 */
public class Capacity {
  private static final String PREFIX = "yarn.scheduler.capacity.";

  private final List<RMNode> nodes = new ArrayList<>();
  private final int slots;
  private final int fanOut;
  private final Resource containerSize;
  private final RMContext context;
  private final CapacityScheduler scheduler;
  private int nextNode;

  public static void main(String[] args) {
    org.apache.log4j.Logger.getRootLogger().setLevel(org.apache.log4j.Level.ERROR);
    int status = 1;
    try {
      var cluster = new Capacity(Integer.parseInt(args[1]), Long.parseLong(args[2]), Integer.parseInt(args[3]));
      for (int i = 0; i < Integer.parseInt(args[0]); i++) {
        cluster.addNode(i);
      }
      for (int i = 0; i < Integer.parseInt(args[4]); i++) {
        cluster.addApplication(i);
      }
      cluster.nodes.forEach(cluster::refill);
      long period = Long.parseLong(args[5]) * 1_000_000;
      cluster.churn(period);
      System.out.println(cluster.churn(period));
      status = 0;
    } catch (RuntimeException e) {
      e.printStackTrace();
    }
    System.exit(status);
  }

  private Capacity(int slots, long containerMB, int fanOut) {
    this.slots = slots;
    this.fanOut = fanOut;
    containerSize = Resource.newInstance(containerMB, 1);
    var conf = new YarnConfiguration();
    conf.set(YarnConfiguration.RM_SCHEDULER, CapacityScheduler.class.getName());
    conf.set(PREFIX + "resource-calculator", DominantResourceCalculator.class.getName());
    conf.set(PREFIX + "maximum-am-resource-percent", "1");
    conf.setInt(PREFIX + "per-node-heartbeat.maximum-offswitch-assignments", slots);
    for (int i = 0; i < fanOut; i++) {
      divide(conf, "root.p" + i, "q");
    }
    divide(conf, "root", "p");
    var manager = new ResourceManager() {
      @Override
      protected Dispatcher createDispatcher() {
        EventHandler<Event> ignore = event -> {};
        return stub(Dispatcher.class, Map.of("getEventHandler", ignore));
      }
    };
    manager.init(conf);
    context = manager.getRMContext();
    scheduler = (CapacityScheduler) manager.getResourceScheduler();
    scheduler.start();
  }

  private void divide(YarnConfiguration conf, String parent, String stem) {
    var children = new StringJoiner(",");
    for (int i = 0; i < fanOut; i++) {
      children.add(stem + i);
      conf.setFloat(PREFIX + parent + "." + stem + i + ".capacity", 100f / fanOut);
      conf.set(PREFIX + parent + "." + stem + i + ".user-limit-factor", "-1");
    }
    conf.set(PREFIX + parent + ".queues", children.toString());
  }

  /** Implements an interface whose methods give these answers, or else null. */
  private static <T> T stub(Class<T> type, Map<String, Object> answers) {
    return type.cast(Proxy.newProxyInstance(
        type.getClassLoader(), new Class<?>[] {type}, (self, method, args) -> answers.get(method.getName())));
  }

  private void addNode(int i) {
    String host = "node-" + i;
    var size = Resource.newInstance(slots * containerSize.getMemorySize(), slots);
    var place = new NodeBase(host, "/rack-" + i / 40);
    var node = new RMNodeImpl(NodeId.newInstance(host, 8041), context, host, 8041, 8042, place, size, "") {
      @Override
      public NodeState getState() {
        return NodeState.RUNNING;
      }
    };
    nodes.add(node);
    context.getRMNodes().put(node.getNodeID(), node);
    scheduler.handle(new NodeAddedSchedulerEvent(node));
  }

  private void addApplication(int i) {
    var id = ApplicationId.newInstance(1, i + 1);
    var attemptId = ApplicationAttemptId.newInstance(id, 1);
    var submission = ApplicationSubmissionContext.newInstance(
        id, "bench", null, Priority.newInstance(0), null, true, false, 1, containerSize);
    var attempt = stub(RMAppAttempt.class, Map.of(
        "getSubmissionContext", submission, "getRMAppAttemptMetrics", new RMAppAttemptMetrics(attemptId, context)));
    context.getRMApps().put(id, stub(RMApp.class, Map.of(
        "getApplicationSubmissionContext", submission, "getCurrentAppAttempt", attempt, "getRMAppAttempt", attempt,
        "getApplicationSchedulingEnvs", Map.of(), "getApplicationId", id, "getStartTime", 0L, "getSubmitTime", 0L)));
    String queue = "root.p" + i % fanOut + ".q" + i / fanOut % fanOut;
    scheduler.handle(new AppAddedSchedulerEvent(id, queue, "bench"));
    scheduler.handle(new AppAttemptAddedSchedulerEvent(attemptId, false));
    var ask = ResourceRequest.newInstance(Priority.newInstance(1), ResourceRequest.ANY, containerSize, 1_000_000);
    scheduler.allocate(attemptId, List.of(ask), null, List.of(), null, null, new ContainerUpdates());
  }

  /** Ends a node's containers, and sends the heartbeat that replaces them. */
  private void refill(RMNode node) {
    SchedulerNode state = scheduler.getSchedulerNode(node.getNodeID());
    for (RMContainer container : state.getCopiedListOfRunningContainers()) {
      var status = ContainerStatus.newInstance(container.getContainerId(), ContainerState.COMPLETE, "", 0);
      scheduler.completedContainer(container, status, RMContainerEventType.KILL);
    }
    if (state.getNumContainers() != 0) {
      throw new IllegalStateException(node.getNodeID() + " was not emptied");
    }
    scheduler.handle(new NodeUpdateSchedulerEvent(node));
    if (state.getNumContainers() != slots) {
      throw new IllegalStateException(node.getNodeID() + " got " + state.getNumContainers() + " containers");
    }
  }

  private String churn(long period) {
    long allocations = 0;
    long start = System.nanoTime();
    long cpu = cpuTime();
    for (; System.nanoTime() - start < period; allocations += slots) {
      refill(nodes.get(nextNode++ % nodes.size()));
    }
    return allocations + " " + (System.nanoTime() - start) + " " + (cpuTime() - cpu);
  }

  private static long cpuTime() {
    return ProcessHandle.current().info().totalCpuDuration().orElseThrow().toNanos();
  }
}
