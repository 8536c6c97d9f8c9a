# A rail-only fabric has no links between rails, so it needs no spine switches at this size.
name: 1,024 B200, rail-only
cluster:
  gpus: 1024
fabric:
  rail_only: true
workload: training
