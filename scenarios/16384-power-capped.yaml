# A power budget that changes the design: 25% less power, for 29% more TCO
name: 16,384 B200 in 1.1 MW
cluster:
  gpus: 16384
limits:
  network_power: 1.1 MW
site:
  # Fuller racks allow more copper, which draws less than optics. With the default limits, the minimum is 1.2 MW
  copper_per_rack: 280
  switches_per_rack: 20
