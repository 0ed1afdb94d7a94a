import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;

import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.mapred.InputSplit;
import org.apache.hadoop.mapred.JobConf;
import org.apache.hadoop.mapred.TextInputFormat;
import org.apache.hadoop.streaming.StreamJob;
import org.apache.hadoop.util.ToolRunner;

/** Runs each line of a file as a Streaming job, with NULs between its words, and prints the exit codes. */
public class RunAll {
  /** Cuts text into the number of maps that a job asked for, which the local runner resets to 1. */
  public static class AskedSplits extends TextInputFormat {
    @Override
    public InputSplit[] getSplits(JobConf job, int reset) throws IOException {
      return super.getSplits(job, job.getInt("asked.maps", reset));
    }
  }

  static class AsOnACluster extends StreamJob {
    @Override
    public int submitAndMonitorJob() throws IOException {
      if (jobConf_.getNumMapTasks() > 1) {
        jobConf_.setInt("asked.maps", jobConf_.getNumMapTasks());
        jobConf_.setInputFormat(AskedSplits.class);
        jobConf_.setBoolean("stream.map.input.ignoreKey", true); // as for TextInputFormat itself
      }
      return super.submitAndMonitorJob();
    }
  }

  public static void main(String[] args) throws Exception {
    StringBuilder codes = new StringBuilder("codes:");
    for (String line : Files.readAllLines(Path.of(args[0]))) {
      Configuration conf = new Configuration();
      conf.set("hadoop.tmp.dir", args[1]);
      conf.set("mapreduce.jobtracker.staging.root.dir", args[1] + "/staging");
      conf.set("mapreduce.client.progressmonitor.pollinterval", "10");
      conf.set("mapreduce.client.completion.pollinterval", "10");
      conf.setInt("mapreduce.job.maps", 1);
      conf.set("mapreduce.task.io.sort.mb", "8");
      try {
        int code = ToolRunner.run(conf, new AsOnACluster(), line.split("\0"));
        codes.append(' ').append(code);
      } catch (IOException e) {
        e.printStackTrace();
        codes.append(" 1"); // as the JVM would exit
      }
    }
    System.out.println(codes);
    System.exit(0);
  }
}
