import java.io.IOException;
import java.util.HexFormat;
import org.apache.hadoop.examples.WordCount;
import org.apache.hadoop.io.BytesWritable;
import org.apache.hadoop.io.IntWritable;
import org.apache.hadoop.io.LongWritable;
import org.apache.hadoop.io.NullWritable;
import org.apache.hadoop.io.Text;
import org.apache.hadoop.io.Writable;
import org.apache.hadoop.mapreduce.Job;
import org.apache.hadoop.mapreduce.Mapper;
import org.apache.hadoop.mapreduce.Reducer;
import org.apache.hadoop.mapreduce.lib.input.FileInputFormat;
import org.apache.hadoop.mapreduce.lib.input.FixedLengthInputFormat;
import org.apache.hadoop.mapreduce.lib.input.KeyValueTextInputFormat;
import org.apache.hadoop.mapreduce.lib.input.NLineInputFormat;
import org.apache.hadoop.mapreduce.lib.output.MultipleOutputs;
import org.apache.hadoop.mapreduce.lib.output.TextOutputFormat;
import org.apache.hadoop.mapreduce.lib.reduce.IntSumReducer;

/** The jobs by name. Each has a twin in the Go tests. */
class Jobs {
  static void define(Job job, String name, String input) throws IOException {
    FileInputFormat.setInputPaths(job, input);
    switch (name) {
      case "lines" -> {}
      case "key-value" -> job.setInputFormatClass(KeyValueTextInputFormat.class);
      case "n-lines" -> job.setInputFormatClass(NLineInputFormat.class);
      case "fixed-length" -> {
        job.setInputFormatClass(FixedLengthInputFormat.class);
        job.setMapperClass(InHex.class);
      }
      case "wordcount" -> {
        shuffle(job, WordCount.TokenizerMapper.class, Text.class, IntWritable.class, IntSumReducer.class);
        job.setCombinerClass(IntSumReducer.class);
      }
      case "tally" ->
          shuffle(job, Tally.class, Writables.named(job.getConfiguration().get("key")), IntWritable.class, IntSumReducer.class);
      case "named-outputs" -> {
        shuffle(job, SetLongAside.class, Text.class, IntWritable.class, RouteByCount.class);
        MultipleOutputs.addNamedOutput(job, "long", TextOutputFormat.class, LongWritable.class, Text.class);
        MultipleOutputs.addNamedOutput(job, "once", TextOutputFormat.class, Text.class, NullWritable.class);
      }
      case "teragen" -> TeraRows.define(job);
      case "phone-sum" -> Phones.defineSum(job);
      case "phone-rank" -> Phones.defineRank(job);
      case "warmest" -> SecondarySort.defineWarmest(job);
      case "join" -> SecondarySort.defineJoin(job, input);
      default -> throw new IllegalArgumentException("there is no job " + name);
    }
  }

  static void shuffle(
      Job job, Class<? extends Mapper> mapper, Class<?> key, Class<?> value, Class<? extends Reducer> reducer) {
    job.setMapperClass(mapper);
    job.setMapOutputKeyClass(key);
    job.setMapOutputValueClass(value);
    job.setReducerClass(reducer);
  }

  static class InHex extends Mapper<LongWritable, BytesWritable, LongWritable, String> {
    @Override
    protected void map(LongWritable offset, BytesWritable record, Context context)
        throws IOException, InterruptedException {
      context.write(offset, HexFormat.of().formatHex(record.copyBytes()));
    }
  }

  /** Emits each line as a key of the job's class. */
  static class Tally extends Mapper<LongWritable, Text, Writable, IntWritable> {
    @Override
    protected void map(LongWritable offset, Text line, Context context) throws IOException, InterruptedException {
      context.write(Writables.parse(context.getConfiguration().get("key"), line.toString()), new IntWritable(1));
    }
  }

  static class SetLongAside extends Mapper<LongWritable, Text, Text, IntWritable> {
    private MultipleOutputs<Text, IntWritable> outputs;

    @Override
    protected void setup(Context context) {
      outputs = new MultipleOutputs<>(context);
    }

    @Override
    protected void map(LongWritable offset, Text word, Context context) throws IOException, InterruptedException {
      if (word.getLength() > 8) {
        outputs.write("long", offset, word);
      } else {
        context.write(word, new IntWritable(1));
      }
    }

    @Override
    protected void cleanup(Context context) throws IOException, InterruptedException {
      outputs.close();
    }
  }

  static class RouteByCount extends Reducer<Text, IntWritable, Text, IntWritable> {
    private MultipleOutputs<Text, IntWritable> outputs;

    @Override
    protected void setup(Context context) {
      outputs = new MultipleOutputs<>(context);
    }

    @Override
    protected void reduce(Text word, Iterable<IntWritable> ones, Context context)
        throws IOException, InterruptedException {
      int count = 0;
      for (IntWritable one : ones) {
        count += one.get();
      }
      if (count == 1) {
        outputs.write("once", word, NullWritable.get(), "bytes=" + word.getLength() + "/once");
      } else {
        context.write(word, new IntWritable(count));
      }
    }

    @Override
    protected void cleanup(Context context) throws IOException, InterruptedException {
      outputs.close();
    }
  }
}
