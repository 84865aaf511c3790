# One GPU with 24 GB. SmolLM-360M, the paper's student, learns the search teacher's traces.
model_name_or_path: HuggingFaceTB/SmolLM-360M
dtype: float32
dataset_name: data
dataset_test_split: validation
output_dir: runs/smollm-360m-gpu
seed: 0
max_length: 2048

bf16: true
activation_checkpointing: true

# The rows come as a curriculum.
train_sampling_strategy: sequential
per_device_train_batch_size: 4
num_train_epochs: 3

learning_rate: 3.0e-4
adam_beta2: 0.98
warmup_steps: 20
lr_scheduler_type: linear

logging_steps: 10
save_steps: 200
save_total_limit: 2
report_to: none
