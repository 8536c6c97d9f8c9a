name: Format 1
objective: delivered
cluster:
  system: dgx-h100
  phases: [{gpus: 256, year: 0}, {gpus: 504, year: 1}]
  move_cables: true
fabric:
  switches: [qm9700]
  spare_leaf_ports: 2
networks: [management]
workload: training
prices: [quote.csv]
purchasing: {owned: {qm9700: 2}, freight: 1%, order_date: 2027-01-04, need_by: 2027-09-01}
limits: {network_power: 80 kW, lead_time: 20 weeks}
finance: {staffing: {infiniband: 100k}}
