include: _greedy_yaml
task: countdown_io
metadata:
  version: 1.0
  game: countdown
  method: io
