"""What the commands, the page and Python ask of the planner. Each builds a ``Request`` and gives it to ``run``.

| Module | Requests |
|---|---|
| ``plans`` | ``PlanRequest``, also for a change to a baseline, and ``SizeRequest`` |
| ``comparisons`` | ``CompareRequest`` |
| ``studies`` | ``SweepRequest``, ``FrontierRequest`` and ``SensitivityRequest`` |
| ``audits``, ``surveys``, ``negotiations``, ``diffs``, ``exports`` | One each |

A front end imports only the module that it needs, and reports are imported when they are asked for.
"""
