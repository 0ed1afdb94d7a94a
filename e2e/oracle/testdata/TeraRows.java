import java.io.IOException;
import java.util.List;
import org.apache.hadoop.examples.terasort.TeraGen;
import org.apache.hadoop.examples.terasort.TeraOutputFormat;
import org.apache.hadoop.mapreduce.InputFormat;
import org.apache.hadoop.mapreduce.InputSplit;
import org.apache.hadoop.mapreduce.Job;
import org.apache.hadoop.mapreduce.JobContext;
import org.apache.hadoop.mapreduce.RecordReader;
import org.apache.hadoop.mapreduce.TaskAttemptContext;
import org.apache.hadoop.util.ReflectionUtils;

/** TeraGen's own input, with the number of maps put back after the local runner has made it 1. */
class TeraRows extends InputFormat<Object, Object> {
  private final InputFormat<Object, Object> rows;

  static void define(Job job) {
    job.getConfiguration().set("maps", job.getConfiguration().get(Job.NUM_MAPS));
    job.setInputFormatClass(TeraRows.class);
    job.setMapperClass(TeraGen.SortGenMapper.class);
    job.setOutputFormatClass(TeraOutputFormat.class);
    job.setNumReduceTasks(0);
  }

  TeraRows() throws ClassNotFoundException {
    Class<?> hidden = Class.forName(TeraGen.class.getName() + "$RangeInputFormat");
    rows = (InputFormat<Object, Object>) ReflectionUtils.newInstance(hidden, null);
  }

  @Override
  public List<InputSplit> getSplits(JobContext job) throws IOException, InterruptedException {
    job.getConfiguration().set(Job.NUM_MAPS, job.getConfiguration().get("maps"));
    return rows.getSplits(job);
  }

  @Override
  public RecordReader<Object, Object> createRecordReader(InputSplit split, TaskAttemptContext task)
      throws IOException, InterruptedException {
    return rows.createRecordReader(split, task);
  }
}
