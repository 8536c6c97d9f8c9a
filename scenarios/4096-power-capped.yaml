# A power budget that changes the design: it swaps the cheapest NICs and optics for ones that draw less
name: 4,096 B200 in 215 kW
cluster:
  gpus: 4096
fabric:
  optics: [pluggable]
  media: [dac, acc, aec, aoc, multimode, single-mode, linear]
limits:
  network_power: 215 kW
