# 1,024 GPUs now and 4,096 in a year, with some spine switches bought later and cables moved to them.
name: From 1,024 to 4,096 B200
cluster:
  phases:
    - {gpus: 1024, year: 0}
    - {gpus: 4096, year: 1}
  move_cables: true
