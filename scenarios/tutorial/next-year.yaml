# Next year's extension of docs/tutorial.md. The hall, the other networks and the prices paid come from the saved plan.
name: Research cluster, year 2
cluster: {gpus: 384, system: hgx-h200}
