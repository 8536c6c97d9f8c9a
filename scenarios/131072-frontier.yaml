# 131,072 GPUs in three tiers, more than one InfiniBand subnet can hold
name: 131,072 B200
cluster:
  gpus: 131072
site:
  rack_power: 60 kW
