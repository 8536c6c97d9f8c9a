# 4,096 GPUs under a power budget, with the usual settings spelt out
format: 1
name: 4,096 B200
objective: tco                  # tco, capex, power, switches or delivered
cluster:
  gpus: 4096                    # the only key that is required
  system: hgx-b200              # planner catalog list systems
  bandwidth_per_gpu: 400G
fabric:
  technologies: [infiniband, ethernet]
  optics: [pluggable, co-packaged]
  # vendors: [NVIDIA, Arista]
  # switches: [qm9700, sn5610]  # planner catalog list switches
  support: orderable            # or vendor-supported, reference
  rail_optimized: true
  max_oversubscription: 1:1
limits:
  network_power: 300 kW
  # site_power: 10 MW
  # capex: $25M
finance:
  years: 5
  discount_rate: 8%
  electricity_price: 0.085      # per kWh
  pue: 1.3
