# The change: one more rack, and a revised quote from Optics F. The suppliers, their prices and their terms are made up.
name: Research cluster
cluster: {gpus: 256, system: hgx-h200}
networks: [front-end, management]
site:
  rows: 2
  racks_per_row: 10
  network_racks: [R01-005, R01-006, R02-005, R02-006]
prices: [reseller-e.csv, optics-f-revised.csv, integrator-g.csv]
purchasing:
  suppliers:
    Reseller E: {fees: {Staging: 6000}, deposit: 30%, order_discount: {rate: 3%}}
