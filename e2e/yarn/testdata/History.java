import java.io.OutputStream;
import java.lang.reflect.Method;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.fs.FileSystem;
import org.apache.hadoop.fs.Path;
import org.apache.hadoop.mapreduce.*;
import org.apache.hadoop.mapreduce.jobhistory.*;
import org.apache.hadoop.mapreduce.v2.hs.JobHistoryServer;
import org.apache.hadoop.mapreduce.v2.jobhistory.FileNameIndexUtils;
import org.apache.hadoop.mapreduce.v2.jobhistory.JobIndexInfo;
import org.apache.hadoop.yarn.api.records.ContainerId;

/**
 * Runs a history server in the directory given, and prints its URL.
 *
 * <p>An MRAppMaster and the shuffle service listen on every interface whatever their settings, so
 * no job is run: the history of one is written instead.
 */
public class History {
  public static void main(String[] args) throws Exception {
    Configuration conf = new org.apache.hadoop.mapred.JobConf();
    conf.set("hadoop.tmp.dir", args[0] + "/tmp");
    conf.set("mapreduce.jobhistory.intermediate-done-dir", args[0] + "/finished");
    conf.set("mapreduce.jobhistory.done-dir", args[0] + "/history");
    conf.set("mapreduce.jobhistory.bind-host", "127.0.0.1");
    conf.set("yarn.is.minicluster", "true"); // so that the ports chosen are written back
    for (String port : List.of("address", "admin.address", "webapp.address")) {
      conf.set("mapreduce.jobhistory." + port, "127.0.0.1:0");
    }
    writeHistory(conf, new Path(args[0], "finished/someone"));
    JobHistoryServer server = new JobHistoryServer();
    server.init(conf);
    server.start();

    System.out.println("http://" + server.getConfig().get("mapreduce.jobhistory.webapp.address"));
    Thread.currentThread().join();
  }

  static void writeHistory(Configuration conf, Path dir) throws Exception {
    long now = System.currentTimeMillis();
    JobID job = new JobID("1", 1);
    ContainerId container = ContainerId.fromString("container_1_0001_01_000001");
    Counters counters = new Counters();
    counters.findCounter(TaskCounter.MAP_INPUT_RECORDS).increment(1);

    FileSystem files = FileSystem.getLocal(conf).getRaw();
    Path confFile = new Path(dir, job + "_conf.xml");
    try (OutputStream out = files.create(confFile)) {
      conf.writeXml(out);
    }
    JobIndexInfo index =
        new JobIndexInfo(now, now, "someone", "count", TypeConverter.toYarn(job), 1, 1, "SUCCEEDED");
    index.setQueueName("default");
    Path file = new Path(dir, FileNameIndexUtils.getDoneFileName(index));
    List<HistoryEvent> events = new ArrayList<>();
    events.add(
        new AMStartedEvent(container.getApplicationAttemptId(), now, container, "localhost", 1, 1, now));
    events.add(
        new JobSubmittedEvent(job, "count", "someone", now, confFile.toString(), Map.of(), "default"));
    events.add(new JobInitedEvent(job, now, 1, 1, "INITED", false));
    for (TaskType type : List.of(TaskType.MAP, TaskType.REDUCE)) {
      TaskID task = new TaskID(job, type, 0);
      TaskAttemptID attempt = new TaskAttemptID(task, 0);
      events.add(new TaskStartedEvent(task, now, type, ""));
      events.add(new TaskAttemptStartedEvent(attempt, type, now, "localhost", 1, 1, container, "", ""));
      events.add(
          type == TaskType.MAP
              ? new MapAttemptFinishedEvent(
                  attempt, type, "SUCCEEDED", now, now, "localhost", 1, "/rack", "", counters, null)
              : new ReduceAttemptFinishedEvent(
                  attempt, type, "SUCCEEDED", now, now, now, "localhost", 1, "/rack", "", counters, null));
      events.add(new TaskFinishedEvent(task, attempt, now, type, "SUCCEEDED", counters));
    }
    events.add(new JobFinishedEvent(job, now, 1, 1, 0, 0, 0, 0, counters, counters, counters));

    EventWriter writer = new EventWriter(files.create(file), EventWriter.WriteMode.JSON);
    Method write = EventWriter.class.getDeclaredMethod("write", HistoryEvent.class);
    write.setAccessible(true);
    for (HistoryEvent event : events) {
      write.invoke(writer, event);
    }
    writer.close();
  }
}
