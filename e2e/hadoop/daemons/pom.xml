<?xml version="1.0" encoding="UTF-8"?>
<!-- Hadoop's daemons, unshaded as in a release. Maven only fetches them. -->
<project xmlns="http://maven.apache.org/POM/4.0.0">
  <modelVersion>4.0.0</modelVersion>
  <groupId>com.github.weftmr</groupId>
  <artifactId>hadoop-daemons</artifactId>
  <version>0</version>

  <dependencies>
    <dependency>
      <groupId>org.apache.hadoop</groupId>
      <artifactId>hadoop-minicluster</artifactId>
      <version>3.4.2</version>
    </dependency>
  </dependencies>
</project>
