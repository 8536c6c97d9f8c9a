# A scheduled Ethernet fabric, as in AMD's 2,048-GPU reference design.
name: 2,048 MI300X, scheduled Ethernet
cluster:
  gpus: 2048
  system: mi300x
fabric:
  technologies: [ethernet-scheduled]
