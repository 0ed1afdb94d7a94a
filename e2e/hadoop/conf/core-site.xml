<?xml version="1.0" encoding="UTF-8"?>
<!-- A minicluster picks its own ports. These keep its servers off other interfaces. -->
<configuration>
  <property><name>dfs.namenode.rpc-bind-host</name><value>127.0.0.1</value></property>
  <property><name>dfs.namenode.http-bind-host</name><value>127.0.0.1</value></property>
  <property><name>yarn.resourcemanager.bind-host</name><value>127.0.0.1</value></property>
  <property><name>yarn.nodemanager.bind-host</name><value>127.0.0.1</value></property>
</configuration>
