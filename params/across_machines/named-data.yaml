title: Across seven public data sets
# Shipped parameter files. The other reports have made their fits, so the cache holds them.
tasks:
  - regression_study/umich-mill.yaml
  - regression_study/bosch-engine.yaml
  - across_machines/tasks/kit-milling-cmx.yaml
  - across_machines/tasks/kit-milling-i40.yaml
  - failure_study/secom.yaml
  - failure_study/ur3-stops.yaml
  - failure_study/cmapss.yaml
