group: game24
task:
  - game24_io
  - game24_cot
  - game24_onestep_tot
metadata:
  version: 1.0
