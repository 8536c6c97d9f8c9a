# 48 Vera Rubin racks at 1.6T a GPU, where co-packaged optics win
name: 48 Vera Rubin racks
cluster:
  gpus: 3456
  system: vr-nvl72
fabric:
  vendors: [NVIDIA]
