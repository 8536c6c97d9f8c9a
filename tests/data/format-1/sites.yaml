name: Format 1, two sites
cluster: {gpus: 256}
sites: [{name: A, power: 400 kW}, {name: B}]
scale_across: {distance: 40 km, bandwidth_per_gpu: 25G}
