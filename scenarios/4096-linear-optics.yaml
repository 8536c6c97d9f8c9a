# Linear optics on just enough links to meet a power budget
name: 4,096 B200 in 215 kW
cluster:
  gpus: 4096
fabric:
  optics: [pluggable]
  media: [dac, acc, aec, aoc, multimode, single-mode, linear]
limits:
  network_power: 215 kW
