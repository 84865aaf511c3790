include: _sampled_yaml
task: countdown_cot_best_of_k_oracle
filter_list:
  - name: oracle
    filter:
      - function: custom
        filter_fn: !function lm_eval_tasks.metrics.by_oracle
metadata:
  version: 1.0
  game: countdown
  method: cot
