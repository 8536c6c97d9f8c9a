# 1,024 H100 GPUs in your own hall, with trunk cables to the spine switches. The plan also buys racks and PDUs.
name: 1,024 H100 in our hall
cluster: {gpus: 1024, system: dgx-h100}
site:
  floor: halls/hall-b.csv
  rack_width: 0.75 m
  cabling: {leaf_spine: structured}
  buy_racks: true
