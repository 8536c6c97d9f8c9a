# 32 GPUs on one switch
name: 32 H200, one switch
cluster:
  gpus: 32
  system: hgx-h200
