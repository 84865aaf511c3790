include: _sampled_yaml
task: countdown_cot_sc
filter_list:
  - name: vote
    filter:
      - function: custom
        filter_fn: !function lm_eval_tasks.metrics.by_vote
metadata:
  version: 1.0
  game: countdown
  method: cot
