# NDR nodes beside XDR nodes, under shared spines.
cluster:
  blocks:
    - {system: dgx-h100, gpus: 512}
    - {system: dgx-b300, gpus: 1024}
fabric:
  technologies: [infiniband]
