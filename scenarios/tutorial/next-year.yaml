# Next year's extension of docs/tutorial.md. The system, hall, other networks and prices come from the saved plan.
name: Research cluster, year 2
cluster: {gpus: 384}
