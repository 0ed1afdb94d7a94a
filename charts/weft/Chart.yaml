apiVersion: v2
name: weft
description: A YARN-style resource manager and a MapReduce runtime
type: application
version: 0.1.0
appVersion: 0.1.0
kubeVersion: ">=1.27.0-0"
keywords: [mapreduce, yarn, batch]
