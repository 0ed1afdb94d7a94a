import org.apache.hadoop.io.Text;

/** Cuts a line's bytes at a separator, making no strings. */
final class Fields {
  private final Text field = new Text();
  private byte[] bytes;
  private int at;
  private int end;

  Fields of(Text line) {
    bytes = line.getBytes();
    at = 0;
    end = line.getLength();
    return this;
  }

  boolean more() {
    return at < end;
  }

  long number() {
    long value = 0;
    for (; at < end && bytes[at] != '\t'; at++) {
      value = 10 * value + bytes[at] - '0';
    }
    at++;
    return value;
  }

  /** The result is valid until the next call. */
  Text text(char separator) {
    int start = at;
    while (at < end && bytes[at] != separator) {
      at++;
    }
    field.set(bytes, start, at++ - start);
    return field;
  }
}
