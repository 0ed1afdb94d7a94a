import java.io.File;
import java.io.OutputStream;
import java.net.HttpURLConnection;
import java.net.URL;
import java.nio.file.Files;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.fs.FileSystem;
import org.apache.hadoop.fs.Path;
import org.apache.hadoop.fs.permission.FsPermission;
import org.apache.hadoop.hdfs.MiniDFSCluster;
import org.apache.hadoop.hdfs.MiniDFSNNTopology;
import org.apache.hadoop.hdfs.server.namenode.NameNode;
import org.apache.hadoop.hdfs.server.namenode.ha.ConfiguredFailoverProxyProvider;

/** Runs a highly available HDFS until its input ends. Each byte of input fails it over. */
public class Hdfs {
  public static void main(String[] args) {
    int status = 0;
    try {
      serve(new File(args[0]));
    } catch (Throwable e) {
      e.printStackTrace();
      status = 1;
    }
    Runtime.getRuntime().halt(status);
  }

  static void serve(File dir) throws Exception {
    Configuration conf = new Configuration();
    conf.set("dfs.blocksize", "16m");
    conf.set("dfs.ls.limit", "100");
    MiniDFSNNTopology topology = new MiniDFSNNTopology().addNameservice(new MiniDFSNNTopology.NSConf("weft")
        .addNN(new MiniDFSNNTopology.NNConf("nn0")).addNN(new MiniDFSNNTopology.NNConf("nn1")));
    MiniDFSCluster cluster = new MiniDFSCluster.Builder(conf, new File(dir, "data")).nnTopology(topology).build();
    cluster.transitionToActive(0);
    cluster.waitActive(0);
    for (String open : new String[] {"/user", "/stores"}) {
      FileSystem.mkdirs(cluster.getFileSystem(0), new Path(open), new FsPermission((short) 0777));
    }

    Configuration site = new Configuration(false);
    site.set("fs.defaultFS", "hdfs://weft");
    site.set("dfs.nameservices", "weft");
    site.set("dfs.ha.namenodes.weft", "nn0,nn1");
    site.set("dfs.client.failover.proxy.provider.weft", ConfiguredFailoverProxyProvider.class.getName());
    for (int i = 0; i < 2; i++) {
      NameNode node = cluster.getNameNode(i);
      site.set("dfs.namenode.rpc-address.weft.nn" + i, "127.0.0.1:" + node.getNameNodeAddress().getPort());
      site.set("dfs.namenode.http-address.weft.nn" + i, "127.0.0.1:" + node.getHttpAddress().getPort());
      // WebHDFS takes seconds over its first request.
      ((HttpURLConnection) new URL("http://127.0.0.1:" + node.getHttpAddress().getPort() + "/webhdfs/v1/?op=GETFILESTATUS")
          .openConnection()).getResponseCode();
    }
    try (OutputStream out = Files.newOutputStream(new File(dir, "hdfs-site.xml").toPath())) {
      site.writeXml(out);
    }

    for (int active = 0; new File(dir, "ready").createNewFile() && System.in.read() >= 0; active = 1 - active) {
      cluster.transitionToStandby(active);
      cluster.transitionToActive(1 - active);
    }
  }
}
