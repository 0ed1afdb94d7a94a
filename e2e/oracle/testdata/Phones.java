import java.io.DataInput;
import java.io.DataOutput;
import java.io.IOException;
import java.util.List;
import org.apache.hadoop.io.LongWritable;
import org.apache.hadoop.io.Text;
import org.apache.hadoop.io.WritableComparable;
import org.apache.hadoop.mapreduce.Job;
import org.apache.hadoop.mapreduce.Mapper;
import org.apache.hadoop.mapreduce.Partitioner;
import org.apache.hadoop.mapreduce.Reducer;

/** Phone traffic, from lines of a number, bytes up and bytes down. */
class Phones {
  static void defineSum(Job job) {
    Jobs.shuffle(job, ByPhone.class, Text.class, Traffic.class, Sum.class);
  }

  static void defineRank(Job job) {
    Jobs.shuffle(job, ByTraffic.class, Traffic.class, Text.class, PhoneFirst.class);
    job.setPartitionerClass(ByPrefix.class);
  }

  static class Traffic implements WritableComparable<Traffic> {
    long up, down;

    static Traffic of(String[] fields) {
      Traffic traffic = new Traffic();
      traffic.up = Long.parseLong(fields[1]);
      traffic.down = Long.parseLong(fields[2]);
      return traffic;
    }

    @Override
    public void write(DataOutput out) throws IOException {
      out.writeLong(up);
      out.writeLong(down);
    }

    @Override
    public void readFields(DataInput in) throws IOException {
      up = in.readLong();
      down = in.readLong();
    }

    /** Never zero, so each record is a group. */
    @Override
    public int compareTo(Traffic other) {
      long total = up + down, otherTotal = other.up + other.down;
      return total > otherTotal || total == otherTotal && down > other.down ? -1 : 1;
    }

    @Override
    public String toString() {
      return up + "\t" + down + "\t" + (up + down);
    }
  }

  static class ByPhone extends Mapper<LongWritable, Text, Text, Traffic> {
    @Override
    protected void map(LongWritable offset, Text line, Context context) throws IOException, InterruptedException {
      String[] fields = line.toString().split(" ");
      context.write(new Text(fields[0]), Traffic.of(fields));
    }
  }

  static class Sum extends Reducer<Text, Traffic, Text, Traffic> {
    @Override
    protected void reduce(Text phone, Iterable<Traffic> calls, Context context)
        throws IOException, InterruptedException {
      Traffic sum = new Traffic();
      for (Traffic call : calls) {
        sum.up += call.up;
        sum.down += call.down;
      }
      context.write(phone, sum);
    }
  }

  static class ByTraffic extends Mapper<LongWritable, Text, Traffic, Text> {
    @Override
    protected void map(LongWritable offset, Text line, Context context) throws IOException, InterruptedException {
      String[] fields = line.toString().split(" ");
      context.write(Traffic.of(fields), new Text(fields[0]));
    }
  }

  static class ByPrefix extends Partitioner<Traffic, Text> {
    @Override
    public int getPartition(Traffic traffic, Text phone, int reducers) {
      int known = List.of("136", "137", "138", "139").indexOf(phone.toString().substring(0, 3));
      return known >= 0 ? known : reducers - 1;
    }
  }

  static class PhoneFirst extends Reducer<Traffic, Text, Text, Traffic> {
    @Override
    protected void reduce(Traffic traffic, Iterable<Text> phones, Context context)
        throws IOException, InterruptedException {
      for (Text phone : phones) {
        context.write(phone, traffic);
      }
    }
  }
}
