import java.io.DataInput;
import java.io.DataOutput;
import java.io.IOException;
import org.apache.hadoop.io.WritableComparable;
import org.apache.hadoop.io.WritableComparator;
import org.apache.hadoop.mapreduce.Partitioner;

/** A key of two numbers, with the raw comparators that spare Hadoop from decoding it. */
public class Pair implements WritableComparable<Pair> {
  long first;
  long second;

  Pair set(long first, long second) {
    this.first = first;
    this.second = second;
    return this;
  }

  @Override public void write(DataOutput out) throws IOException {
    out.writeLong(first);
    out.writeLong(second);
  }

  @Override public void readFields(DataInput in) throws IOException {
    set(in.readLong(), in.readLong());
  }

  @Override public int compareTo(Pair other) {
    return first != other.first ? Long.compare(first, other.first) : Long.compare(second, other.second);
  }

  @Override public String toString() {
    return first + "\t" + second;
  }

  public static class ByFirst extends WritableComparator {
    @Override public int compare(byte[] a, int i, int m, byte[] b, int j, int n) {
      return Long.compare(readLong(a, i), readLong(b, j));
    }

    @Override public int compare(WritableComparable a, WritableComparable b) {
      return Long.compare(((Pair) a).first, ((Pair) b).first);
    }
  }

  public static class ByBoth extends ByFirst {
    @Override public int compare(byte[] a, int i, int m, byte[] b, int j, int n) {
      int order = super.compare(a, i, m, b, j, n);
      return order != 0 ? order : super.compare(a, i + 8, m, b, j + 8, n);
    }
  }

  public static class LargestFirst extends ByFirst {
    @Override public int compare(byte[] a, int i, int m, byte[] b, int j, int n) {
      int order = super.compare(b, j, n, a, i, m);
      return order != 0 ? order : super.compare(a, i + 8, m, b, j + 8, n);
    }
  }

  public static class FirstPartitioner extends Partitioner<Pair, Object> {
    @Override public int getPartition(Pair key, Object value, int reducers) {
      return (int) (key.first % reducers);
    }
  }
}
