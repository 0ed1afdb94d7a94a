import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.BufferedReader;
import java.io.InputStreamReader;
import java.io.PrintStream;
import java.io.PrintWriter;
import java.io.StringWriter;
import java.net.URLDecoder;
import java.net.URLEncoder;
import java.util.StringJoiner;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.examples.terasort.TeraSort;
import org.apache.hadoop.examples.terasort.TeraValidate;
import org.apache.hadoop.fs.Path;
import org.apache.hadoop.mapreduce.Counter;
import org.apache.hadoop.mapreduce.CounterGroup;
import org.apache.hadoop.mapreduce.Job;
import org.apache.hadoop.mapreduce.lib.output.FileOutputFormat;
import org.apache.hadoop.util.Tool;
import org.apache.hadoop.util.ToolRunner;

/**
 * Does one task for each line of standard input, so that all tests share a JVM. A request is a URL
 * query of settings, among them "task", "input" and "output". The answer is a query of counters,
 * named GROUP/NAME, or of "error".
 */
public class Oracle {
  public static void main(String[] args) throws Exception {
    PrintStream answers = System.out;
    System.setOut(System.err); // Hadoop's examples print
    BufferedReader requests = new BufferedReader(new InputStreamReader(System.in, UTF_8));
    for (String request; (request = requests.readLine()) != null; ) {
      try {
        answers.println(perform(parse(request)));
      } catch (Exception | LinkageError failure) {
        StringWriter trace = new StringWriter();
        failure.printStackTrace(new PrintWriter(trace));
        answers.println(pair("error", trace));
      }
    }
    System.exit(0);
  }

  static Configuration parse(String request) {
    Configuration conf = new Configuration();
    conf.set("fs.file.impl", QuickFiles.class.getName());
    conf.setInt("mapreduce.client.completion.pollinterval", 5);
    conf.setInt("mapreduce.client.progressmonitor.pollinterval", 5);
    conf.setInt("mapreduce.task.io.sort.mb", 4);
    for (String setting : request.split("&")) {
      String[] halves = setting.split("=", 2);
      conf.set(URLDecoder.decode(halves[0], UTF_8), URLDecoder.decode(halves[1], UTF_8));
    }
    return conf;
  }

  static String perform(Configuration conf) throws Exception {
    String task = conf.get("task"), input = conf.get("input"), output = conf.get("output");
    switch (task) {
      case "terasort" -> runTool(conf, new TeraSort(), input, output);
      case "teravalidate" -> runTool(conf, new TeraValidate(), input, output);
      case "write-sequence" -> Sequences.write(conf, input, output);
      case "read-sequence" -> Sequences.read(conf, input, output);
      default -> {
        Job job = Job.getInstance(conf);
        Jobs.define(job, task, input);
        FileOutputFormat.setOutputPath(job, new Path(output));
        return runJob(job);
      }
    }
    return "";
  }

  static void runTool(Configuration conf, Tool tool, String... args) throws Exception {
    if (ToolRunner.run(conf, tool, args) != 0) {
      throw new IllegalStateException("the tool failed");
    }
  }

  static String runJob(Job job) throws Exception {
    if (!job.waitForCompletion(false)) {
      throw new IllegalStateException("the job failed");
    }
    StringJoiner counters = new StringJoiner("&");
    for (CounterGroup group : job.getCounters()) {
      for (Counter counter : group) {
        counters.add(pair(group.getName() + "/" + counter.getName(), counter.getValue()));
      }
    }
    return counters.toString();
  }

  static String pair(String name, Object value) {
    return URLEncoder.encode(name, UTF_8) + "=" + URLEncoder.encode(value.toString(), UTF_8);
  }
}
