# 48 Vera Rubin racks at 1.6T a GPU, on NVIDIA switches
name: 48 Vera Rubin racks
cluster:
  gpus: 3456
  system: vr-nvl72
fabric:
  vendors: [NVIDIA]
