# Two buildings 40 km apart, each with its own power limit, joined by coherent optics on leased fibre.
name: 4,096 B200 on two sites
cluster:
  gpus: 4096
sites:
  - {name: North, power: 6.5 MW}
  - {name: South, power: 3.9 MW}
scale_across:
  distance: 40 km
  bandwidth_per_gpu: 25G
