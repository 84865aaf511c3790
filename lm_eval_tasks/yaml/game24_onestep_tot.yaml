include: _greedy_yaml
task: game24_onestep_tot
metadata:
  version: 1.0
  game: game24
  method: onestep_tot
