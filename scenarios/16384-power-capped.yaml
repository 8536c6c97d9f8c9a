# A power budget that changes the design: without it, two tiers of larger switches are cheaper
name: 16,384 B200 in 1.1 MW
cluster:
  gpus: 16384
limits:
  network_power: 1.1 MW
