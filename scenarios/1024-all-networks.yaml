# The back end, front end, storage and management networks under one power budget.
name: 1,024 B200, all networks
cluster:
  gpus: 1024
networks:
  front-end:
  storage: {speed: 400G, other_hosts: 16}
  management:
limits:
  network_power: 76 kW
