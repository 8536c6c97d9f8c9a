# The purchase of docs/tutorial.md: seven racks of four nodes, with three networks in the buyer's own hall.
name: Research cluster
cluster: {gpus: 224, system: hgx-h200}
networks: [front-end, management]
site:
  rows: 2
  racks_per_row: 10
  network_racks: [R01-005, R01-006, R02-005, R02-006]
