import java.io.IOException;
import java.util.HashSet;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.LongStream;
import org.apache.hadoop.fs.Path;
import org.apache.hadoop.io.LongWritable;
import org.apache.hadoop.io.NullWritable;
import org.apache.hadoop.io.Text;
import org.apache.hadoop.mapreduce.Job;
import org.apache.hadoop.mapreduce.Mapper;
import org.apache.hadoop.mapreduce.Reducer;
import org.apache.hadoop.mapreduce.lib.input.FileInputFormat;
import org.apache.hadoop.mapreduce.lib.input.KeyValueTextInputFormat;
import org.apache.hadoop.mapreduce.lib.input.MultipleInputs;
import org.apache.hadoop.mapreduce.lib.input.TextInputFormat;
import org.apache.hadoop.mapreduce.lib.partition.InputSampler;
import org.apache.hadoop.mapreduce.lib.partition.TotalOrderPartitioner;
import org.apache.hadoop.mapreduce.lib.reduce.LongSumReducer;

/** The benchmark's jobs as an experienced user of Hadoop would write them. */
public class Jobs {
  static void define(Job job, String name, Path users) throws Exception {
    switch (name) {
      case "wordcount" -> {
        shape(job, Words.class, LongSumReducer.class, Text.class, LongWritable.class);
        job.setCombinerClass(LongSumReducer.class);
      }
      case "sort" -> {
        shape(job, Lines.class, Reducer.class, Text.class, NullWritable.class);
        job.setInputFormatClass(KeyValueTextInputFormat.class);
        job.setPartitionerClass(TotalOrderPartitioner.class);
        TotalOrderPartitioner.setPartitionFile(job.getConfiguration(), new Path(new java.io.File("cuts").toURI()));
        job.getConfiguration().setBoolean(TotalOrderPartitioner.NATURAL_ORDER, false); // its trie fails on long prefixes
        InputSampler.writePartitionFile(job, new InputSampler.SplitSampler<Text, Text>(10_000));
      }
      case "join" -> {
        shape(job, Mapper.class, Join.class, Pair.class, Text.class);
        MultipleInputs.addInputPath(job, FileInputFormat.getInputPaths(job)[0], TextInputFormat.class, Items.class);
        MultipleInputs.addInputPath(job, users, TextInputFormat.class, Names.class);
        groupByFirst(job);
      }
      case "secondarysort" -> {
        shape(job, Amounts.class, Rises.class, Pair.class, LongWritable.class);
        groupByFirst(job);
      }
      case "invertedindex" -> shape(job, Postings.class, Documents.class, Text.class, LongWritable.class);
      // A combiner would only cost time, since few items repeat.
      case "sums" -> shape(job, ItemAmounts.class, LongSumReducer.class, Text.class, LongWritable.class);
      case "comparator" -> {
        shape(job, ByAmount.class, Reducer.class, Pair.class, Text.class);
        job.setSortComparatorClass(Pair.LargestFirst.class);
        job.setPartitionerClass(Pair.FirstPartitioner.class);
      }
      default -> throw new IllegalArgumentException(name);
    }
  }

  @SuppressWarnings("rawtypes")
  static void shape(Job job, Class<? extends Mapper> mapper, Class<? extends Reducer> reducer, Class<?> key, Class<?> value) {
    job.setMapperClass(mapper);
    job.setReducerClass(reducer);
    job.setMapOutputKeyClass(key);
    job.setMapOutputValueClass(value);
  }

  static void groupByFirst(Job job) {
    job.setSortComparatorClass(Pair.ByBoth.class);
    job.setGroupingComparatorClass(Pair.ByFirst.class);
    job.setPartitionerClass(Pair.FirstPartitioner.class);
  }

  abstract static class LineMapper<K, V> extends Mapper<LongWritable, Text, K, V> {
    final Fields fields = new Fields();
    final Pair pair = new Pair();
    final LongWritable number = new LongWritable(1);

    abstract void line(Context out) throws IOException, InterruptedException;

    @Override protected void map(LongWritable offset, Text line, Context out) throws IOException, InterruptedException {
      fields.of(line);
      line(out);
    }
  }

  abstract static class EventMapper<K, V> extends LineMapper<K, V> {
    abstract void event(long user, long time, long amount, Text item, Context out) throws IOException, InterruptedException;

    @Override void line(Context out) throws IOException, InterruptedException {
      event(fields.number(), fields.number(), fields.number(), fields.text('\t'), out);
    }
  }

  public static class Words extends LineMapper<Text, LongWritable> {
    @Override void line(Context out) throws IOException, InterruptedException {
      while (fields.more()) {
        Text word = fields.text(' ');
        if (word.getLength() > 0) {
          out.write(word, number);
        }
      }
    }
  }

  public static class Lines extends Mapper<Text, Text, Text, NullWritable> {
    @Override protected void map(Text line, Text none, Context out) throws IOException, InterruptedException {
      out.write(line, NullWritable.get());
    }
  }

  public static class Items extends EventMapper<Pair, Text> {
    @Override void event(long user, long time, long amount, Text item, Context out) throws IOException, InterruptedException {
      out.write(pair.set(user, 1), item);
    }
  }

  public static class Names extends LineMapper<Pair, Text> {
    @Override void line(Context out) throws IOException, InterruptedException {
      out.write(pair.set(fields.number(), 0), fields.text('\t'));
    }
  }

  public static class Join extends Reducer<Pair, Text, Text, Text> {
    final Text name = new Text();

    @Override protected void reduce(Pair key, Iterable<Text> rows, Context out) throws IOException, InterruptedException {
      name.clear();
      for (Text text : rows) {
        if (key.second == 0) {
          name.set(text);
        } else if (name.getLength() > 0) {
          out.write(name, text);
        }
      }
    }
  }

  public static class Amounts extends EventMapper<Pair, LongWritable> {
    @Override void event(long user, long time, long amount, Text item, Context out) throws IOException, InterruptedException {
      number.set(amount);
      out.write(pair.set(user, time), number);
    }
  }

  public static class Rises extends Reducer<Pair, LongWritable, Long, Long> {
    @Override protected void reduce(Pair key, Iterable<LongWritable> amounts, Context out) throws IOException, InterruptedException {
      long user = key.first;
      long rises = 0;
      long last = Long.MAX_VALUE;
      for (LongWritable amount : amounts) {
        rises += amount.get() > last ? 1 : 0;
        last = amount.get();
      }
      out.write(user, rises);
    }
  }

  public static class Postings extends LineMapper<Text, LongWritable> {
    final Set<Text> seen = new HashSet<>();

    @Override void line(Context out) throws IOException, InterruptedException {
      long document = fields.number();
      if (document != number.get()) {
        number.set(document);
        seen.clear();
      }
      while (fields.more()) {
        Text word = fields.text(' ');
        if (!seen.contains(word)) {
          seen.add(new Text(word));
          out.write(word, number);
        }
      }
    }
  }

  public static class Documents extends Reducer<Text, LongWritable, Text, String> {
    @Override protected void reduce(Text word, Iterable<LongWritable> documents, Context out) throws IOException, InterruptedException {
      LongStream.Builder all = LongStream.builder();
      documents.forEach(document -> all.add(document.get()));
      out.write(word, all.build().sorted().distinct().mapToObj(Long::toString).collect(Collectors.joining(",")));
    }
  }

  public static class ItemAmounts extends EventMapper<Text, LongWritable> {
    @Override void event(long user, long time, long amount, Text item, Context out) throws IOException, InterruptedException {
      number.set(amount);
      out.write(item, number);
    }
  }

  public static class ByAmount extends EventMapper<Pair, Text> {
    @Override void event(long user, long time, long amount, Text item, Context out) throws IOException, InterruptedException {
      out.write(pair.set(amount, time), item);
    }
  }
}
