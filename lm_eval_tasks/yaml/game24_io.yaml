include: _greedy_yaml
task: game24_io
metadata:
  version: 1.0
  game: game24
  method: io
