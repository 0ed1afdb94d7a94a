import java.io.DataInput;
import java.io.DataOutput;
import java.io.IOException;
import java.util.StringJoiner;
import org.apache.hadoop.fs.Path;
import org.apache.hadoop.io.LongWritable;
import org.apache.hadoop.io.Text;
import org.apache.hadoop.io.WritableComparable;
import org.apache.hadoop.io.WritableComparator;
import org.apache.hadoop.mapreduce.Job;
import org.apache.hadoop.mapreduce.Mapper;
import org.apache.hadoop.mapreduce.Partitioner;
import org.apache.hadoop.mapreduce.Reducer;
import org.apache.hadoop.mapreduce.lib.input.KeyValueTextInputFormat;
import org.apache.hadoop.mapreduce.lib.input.MultipleInputs;
import org.apache.hadoop.mapreduce.lib.input.TextInputFormat;

/** Jobs whose keys are grouped by a name, and ordered within it by a falling rank. */
class SecondarySort {
  static final long CUSTOMER_RANK = Long.MAX_VALUE;

  static void defineWarmest(Job job) {
    define(job, ListRanks.class);
  }

  static void defineJoin(Job job, String input) {
    define(job, Join.class);
    MultipleInputs.addInputPath(job, new Path(input, "customers"), KeyValueTextInputFormat.class, Customers.class);
    MultipleInputs.addInputPath(job, new Path(input, "orders"), TextInputFormat.class, Measures.class);
  }

  private static void define(Job job, Class<? extends Reducer> reducer) {
    Jobs.shuffle(job, Measures.class, Ranked.class, Text.class, reducer);
    job.setPartitionerClass(ByName.class);
    job.setGroupingComparatorClass(SameName.class);
  }

  static class Ranked implements WritableComparable<Ranked> {
    final Text name = new Text();
    long rank;

    static Ranked of(String name, long rank) {
      Ranked key = new Ranked();
      key.name.set(name);
      key.rank = rank;
      return key;
    }

    @Override
    public void write(DataOutput out) throws IOException {
      name.write(out);
      out.writeLong(rank);
    }

    @Override
    public void readFields(DataInput in) throws IOException {
      name.readFields(in);
      rank = in.readLong();
    }

    @Override
    public int compareTo(Ranked other) {
      int order = name.compareTo(other.name);
      return order != 0 ? order : Long.compare(other.rank, rank);
    }
  }

  static class ByName extends Partitioner<Ranked, Text> {
    @Override
    public int getPartition(Ranked key, Text value, int reducers) {
      return key.name.getLength() % reducers;
    }
  }

  static class SameName extends WritableComparator {
    SameName() {
      super(Ranked.class, true);
    }

    @Override
    public int compare(WritableComparable a, WritableComparable b) {
      return ((Ranked) a).name.compareTo(((Ranked) b).name);
    }
  }

  /** Reads lines of a name and a number. */
  static class Measures extends Mapper<LongWritable, Text, Ranked, Text> {
    @Override
    protected void map(LongWritable offset, Text line, Context context) throws IOException, InterruptedException {
      String[] fields = line.toString().split(" ");
      context.write(Ranked.of(fields[0], Long.parseLong(fields[1])), new Text());
    }
  }

  static class Customers extends Mapper<Text, Text, Ranked, Text> {
    @Override
    protected void map(Text name, Text city, Context context) throws IOException, InterruptedException {
      context.write(Ranked.of(name.toString(), CUSTOMER_RANK), city);
    }
  }

  /** Stops at five values, which leaves the rest of a group unread. */
  static class ListRanks extends Reducer<Ranked, Text, Text, Object> {
    @Override
    protected void reduce(Ranked key, Iterable<Text> values, Context context)
        throws IOException, InterruptedException {
      StringJoiner ranks = new StringJoiner(",");
      int left = 5;
      for (Text value : values) {
        ranks.add(Long.toString(key.rank));
        if (--left == 0) {
          break;
        }
      }
      context.write(key.name, ranks);
    }
  }

  static class Join extends Reducer<Ranked, Text, Text, String> {
    @Override
    protected void reduce(Ranked key, Iterable<Text> values, Context context)
        throws IOException, InterruptedException {
      String city = null;
      for (Text value : values) {
        if (key.rank == CUSTOMER_RANK) {
          city = value.toString();
        } else if (city == null) {
          context.getCounter("join", "orphans").increment(1);
        } else {
          context.write(key.name, city + "\t" + key.rank);
        }
      }
    }
  }
}
