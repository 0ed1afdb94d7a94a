# The defaults, with the images from images.sh and requests that fit a small machine.
image: {tag: 1.0.0, pullPolicy: Never}
resourceManager:
  resources:
    requests: {cpu: 50m}
nodeManager:
  resources:
    requests: {cpu: 100m, memory: 256Mi}
store:
  bundled:
    image: {repository: localhost/seaweedfs, tag: test}
settings:
  mapreduce.job.ubertask.enable: false
  mapreduce.input.fileinputformat.split.maxsize: 1000000
  mapreduce.reduce.speculative: false
queues:
  - {name: default}
  - {name: etl, guaranteePercent: 50}
