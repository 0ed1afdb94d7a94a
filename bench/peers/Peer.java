import java.util.ArrayList;
import java.util.List;

import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.fs.FileSystem;
import org.apache.hadoop.fs.Path;
import org.apache.hadoop.mapreduce.Job;
import org.apache.hadoop.mapreduce.lib.input.FileInputFormat;
import org.apache.hadoop.mapreduce.lib.output.FileOutputFormat;
import org.apache.hadoop.mapreduce.v2.MiniMRYarnCluster;
import org.apache.hadoop.streaming.StreamJob;
import org.apache.hadoop.util.ToolRunner;

/** Runs one benchmark job on a tuned Hadoop: Peer local|yarn JOB INPUT OUTPUT [USERS | STREAMING_OPTION...]. */
public class Peer {
  static final int CORES = Runtime.getRuntime().availableProcessors();

  public static void main(String[] args) throws Exception {
    Configuration conf = new Configuration();
    conf.setInt("io.file.buffer.size", 1 << 20);
    conf.setInt("mapreduce.client.completion.pollinterval", 10);
    conf.setInt("mapreduce.job.reduces", CORES);
    conf.setLong("mapreduce.input.fileinputformat.split.minsize", 128 << 20);
    // Room for a split's output in one spill, unless the input is tiny and the buffer only costs time.
    long bytes = new java.io.File(args[2]).length();
    conf.setInt("mapreduce.task.io.sort.mb", (int) Math.min(768, 4 + (bytes >> 17)));
    conf.setFloat("mapreduce.map.sort.spill.percent", 0.99f);
    conf.setInt("mapreduce.task.io.sort.factor", 100);
    conf.setInt("mapreduce.local.map.tasks.maximum", CORES);
    conf.setInt("mapreduce.local.reduce.tasks.maximum", CORES);
    FileSystem.getLocal(conf).setWriteChecksum(false);
    FileSystem.getLocal(conf).setVerifyChecksum(false);
    if (args[0].equals("yarn")) {
      conf = startYarn(conf);
    }

    long start = System.nanoTime();
    boolean succeeded = args[1].equals("streaming") ? runStreaming(conf, args) : runJava(conf, args);
    System.out.println("job took " + (System.nanoTime() - start) + "ns");
    Runtime.getRuntime().halt(succeeded ? 0 : 1);
  }

  static boolean runStreaming(Configuration conf, String[] args) throws Exception {
    conf.setInt("mapreduce.client.progressmonitor.pollinterval", 10);
    List<String> line = new ArrayList<>(List.of(args).subList(4, args.length));
    line.addAll(List.of("-input", args[2], "-output", args[3]));
    return ToolRunner.run(conf, new StreamJob(), line.toArray(String[]::new)) == 0;
  }

  static boolean runJava(Configuration conf, String[] args) throws Exception {
    Job job = Job.getInstance(conf, args[1]);
    FileInputFormat.addInputPath(job, new Path(args[2]));
    FileOutputFormat.setOutputPath(job, new Path(args[3]));
    Jobs.define(job, args[1], args.length > 4 ? new Path(args[4]) : null);
    boolean succeeded = job.waitForCompletion(false);
    System.out.println(job.getStatus().getFailureInfo());
    return succeeded;
  }

  /** Starts one node with room for the AppMaster and a task on each core, and with quick heartbeats. */
  static Configuration startYarn(Configuration conf) throws Exception {
    conf.setInt("yarn.resourcemanager.nodemanagers.heartbeat-interval-ms", 100);
    conf.setInt("yarn.app.mapreduce.am.scheduler.heartbeat.interval-ms", 100);
    conf.setFloat("yarn.nodemanager.disk-health-checker.max-disk-utilization-per-disk-percentage", 100);
    conf.setInt("yarn.minicluster.yarn.nodemanager.resource.memory-mb", 1024 + 3072 * CORES);
    conf.setInt("yarn.app.mapreduce.am.resource.mb", 1024);
    conf.setBoolean("mapreduce.map.speculative", false);
    conf.setBoolean("mapreduce.reduce.speculative", false);
    conf.setFloat("mapreduce.job.reduce.slowstart.completedmaps", 1);
    String flags = "-XX:+UseParallelGC -Djava.net.preferIPv4Stack=true --add-opens=java.base/java.lang=ALL-UNNAMED"
        + " -Djdk.net.hosts.file=" + System.getProperty("jdk.net.hosts.file");
    conf.set("yarn.app.mapreduce.am.command-opts", "-Xmx768m " + flags);
    for (String type : new String[] {"map", "reduce"}) {
      conf.setInt("mapreduce." + type + ".memory.mb", 3072);
      conf.set("mapreduce." + type + ".java.opts", "-Xms2500m -Xmx2500m " + flags);
    }
    String env = "JAVA_HOME=" + System.getProperty("java.home");
    for (String key : new String[] {"yarn.app.mapreduce.am.env", "mapreduce.map.env", "mapreduce.reduce.env"}) {
      conf.set(key, env);
    }
    MiniMRYarnCluster cluster = new MiniMRYarnCluster("bench", 1);
    cluster.init(conf);
    cluster.start();
    cluster.waitForNodeManagersToConnect(60_000);
    return new Configuration(cluster.getConfig());
  }
}
