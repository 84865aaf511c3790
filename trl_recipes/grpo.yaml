# One GPU. For `trl grpo`: improves a distilled student, with the checker as its reward.
model_name_or_path: runs/smollm2-135m-cpu/model
dtype: float32
dataset_name: data
dataset_test_split: validation
output_dir: runs/grpo
seed: 0

reward_funcs: [trl_recipes.rewards.solved]
num_generations: 8
max_completion_length: 1480
temperature: 0.7

bf16: false
activation_checkpointing: true

per_device_train_batch_size: 8
gradient_accumulation_steps: 4
max_steps: 200
learning_rate: 2.0e-6

logging_steps: 1
save_steps: 50
save_total_limit: 2
report_to: none
