include: _greedy_yaml
task: game24_cot
metadata:
  version: 1.0
  game: game24
  method: cot
