format: 1
name: Small
cluster:
  gpus: '32'
  system: dgx-h100
fabric:
  switches:
  - qm9700
prices:
- quotes/a.csv
- matches.csv
