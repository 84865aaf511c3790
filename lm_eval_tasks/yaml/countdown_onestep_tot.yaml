include: _greedy_yaml
task: countdown_onestep_tot
metadata:
  version: 1.0
  game: countdown
  method: onestep_tot
