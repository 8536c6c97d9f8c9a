# Once idle GPU time is counted, InfiniBand beats a cheaper Ethernet fabric that is poorly tuned.
name: 2,048 B200, by what is delivered
objective: delivered
cluster:
  gpus: 2048
workload: mixture-of-experts
performance:
  efficiency: {ethernet: 80%} # an assumption to test; by default both technologies are equally efficient
finance:
  staffing: {ethernet: 250k, infiniband: 200k} # yearly costs, made up for this example
limits:
  latency: 5 us
  bandwidth_after_spine_failure: 90%
