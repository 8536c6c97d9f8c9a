# No links between rails, and so no spines at this size.
name: 1,024 B200, rail-only
cluster:
  gpus: 1024
fabric:
  rail_only: true
workload: training
