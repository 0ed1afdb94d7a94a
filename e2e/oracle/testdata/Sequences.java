import java.io.File;
import java.io.IOException;
import java.io.PrintWriter;
import java.nio.file.Files;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.fs.Path;
import org.apache.hadoop.io.SequenceFile;
import org.apache.hadoop.io.SequenceFile.CompressionType;
import org.apache.hadoop.io.SequenceFile.Writer;
import org.apache.hadoop.io.Writable;
import org.apache.hadoop.io.compress.CompressionCodecFactory;
import org.apache.hadoop.mapred.FileSplit;
import org.apache.hadoop.mapred.SequenceFileRecordReader;
import org.apache.hadoop.mapreduce.lib.output.FileOutputFormat;

/** Turns a directory's file "data" from spelled pairs into a SequenceFile, and back. */
class Sequences {
  static void write(Configuration conf, String input, String output) throws IOException {
    String key = conf.get("key"), value = conf.get("value");
    try (Writer writer =
        SequenceFile.createWriter(
            conf,
            Writer.file(new Path(output, "data")),
            Writer.keyClass(Writables.named(key)),
            Writer.valueClass(Writables.named(value)),
            Writer.syncInterval(500),
            Writer.compression(
                CompressionType.valueOf(conf.get(FileOutputFormat.COMPRESS_TYPE)),
                new CompressionCodecFactory(conf).getCodecByClassName(conf.get(FileOutputFormat.COMPRESS_CODEC))))) {
      for (String line : Files.readAllLines(new File(input, "data").toPath())) {
        String[] pair = line.split("\t", 2);
        writer.append(Writables.parse(key, pair[0]), Writables.parse(value, pair[1]));
      }
    }
  }

  /** Reads in splits, as a job would, and notes in "header" how the file says it is written. */
  static void read(Configuration conf, String input, String output) throws IOException {
    Path path = new Path(input, "data");
    new File(output).mkdirs();
    try (SequenceFile.Reader reader = new SequenceFile.Reader(conf, SequenceFile.Reader.file(path));
        PrintWriter header = new PrintWriter(new File(output, "header"))) {
      header.printf("%s %s %s", reader.getKeyClass().getSimpleName(), reader.getValueClass().getSimpleName(), reader.getCompressionType());
    }
    long length = new File(input, "data").length(), step = length / 7 + 1;
    try (PrintWriter pairs = new PrintWriter(new File(output, "data"))) {
      for (long start = 0; start < length; start += step) {
        FileSplit split = new FileSplit(path, start, Math.min(step, length - start), new String[0]);
        try (SequenceFileRecordReader<Writable, Writable> reader = new SequenceFileRecordReader<>(conf, split)) {
          for (Writable key = reader.createKey(), value = reader.createValue(); reader.next(key, value); ) {
            pairs.print(Writables.spell(key) + "\t" + Writables.spell(value) + "\n");
          }
        }
      }
    }
  }
}
