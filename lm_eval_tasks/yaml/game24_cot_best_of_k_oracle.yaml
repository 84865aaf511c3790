include: _sampled_yaml
task: game24_cot_best_of_k_oracle
filter_list:
  - name: oracle
    filter:
      - function: custom
        filter_fn: !function lm_eval_tasks.hooks.best_of_k
metadata:
  version: 1.0
  method: cot
