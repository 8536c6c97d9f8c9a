# Two GPU systems, on 400G (NDR) and 800G (XDR) InfiniBand, share their spine switches.
cluster:
  blocks:
    - {system: dgx-h100, gpus: 512}
    - {system: dgx-b300, gpus: 1024}
fabric:
  technologies: [infiniband]
