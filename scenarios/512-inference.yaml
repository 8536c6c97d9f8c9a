# 512 AMD GPUs for inference, where 2:1 oversubscription and several rails on a leaf switch are enough
name: 512 MI300X, inference
cluster:
  gpus: 512
  system: mi300x
fabric:
  technologies: [ethernet]
  rail_optimized: false
  max_oversubscription: 2:1
