include: _greedy_yaml
task: countdown_cot
metadata:
  version: 1.0
  game: countdown
  method: cot
