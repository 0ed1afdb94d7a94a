import java.util.HexFormat;
import org.apache.hadoop.io.BinaryComparable;
import org.apache.hadoop.io.BooleanWritable;
import org.apache.hadoop.io.BytesWritable;
import org.apache.hadoop.io.DoubleWritable;
import org.apache.hadoop.io.FloatWritable;
import org.apache.hadoop.io.IntWritable;
import org.apache.hadoop.io.LongWritable;
import org.apache.hadoop.io.NullWritable;
import org.apache.hadoop.io.Text;
import org.apache.hadoop.io.Writable;

/** Spells values as the Go tests do: text and bytes in hexadecimal, and floats by their bits. */
class Writables {
  static final HexFormat HEX = HexFormat.of();

  static Class<?> named(String name) {
    return parse(name, "00").getClass();
  }

  static Writable parse(String name, String text) {
    return switch (name) {
      case "Text" -> new Text(HEX.parseHex(text));
      case "BytesWritable" -> new BytesWritable(HEX.parseHex(text));
      case "IntWritable" -> new IntWritable(Integer.parseInt(text));
      case "LongWritable" -> new LongWritable(Long.parseLong(text));
      case "FloatWritable" -> new FloatWritable(Float.intBitsToFloat(Integer.parseInt(text)));
      case "DoubleWritable" -> new DoubleWritable(Double.longBitsToDouble(Long.parseLong(text)));
      case "BooleanWritable" -> new BooleanWritable(Boolean.parseBoolean(text));
      case "NullWritable" -> NullWritable.get();
      default -> throw new IllegalArgumentException("there is no class " + name);
    };
  }

  static String spell(Writable value) {
    if (value instanceof BinaryComparable bytes) {
      return HEX.formatHex(bytes.getBytes(), 0, bytes.getLength());
    } else if (value instanceof FloatWritable number) {
      return Integer.toString(Float.floatToRawIntBits(number.get()));
    } else if (value instanceof DoubleWritable number) {
      return Long.toString(Double.doubleToRawLongBits(number.get()));
    }
    return value.toString();
  }
}
