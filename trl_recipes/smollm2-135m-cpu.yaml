# Two CPU cores; 6 GB. SmolLM2-135M learns to search.
model_name_or_path: HuggingFaceTB/SmolLM2-135M
dtype: float32
dataset_name: data
dataset_test_split: validation
output_dir: runs/smollm2-135m-cpu
seed: 0
max_length: 8192

use_cpu: true
bf16: true
activation_checkpointing: false
dataloader_pin_memory: false

# The rows come as a curriculum, and neighbours share their prompt.
train_sampling_strategy: sequential
per_device_train_batch_size: 2
num_train_epochs: 1

learning_rate: 5.0e-4
adam_beta2: 0.98
warmup_steps: 20
lr_scheduler_type: linear

logging_steps: 10
save_steps: 200
save_total_limit: 2
report_to: none

env:
  # Options of our own; see docs/recipes.md.
  GAME24_NARROW_VOCABULARY: 1
  GAME24_WHITEN_GRADIENTS: 1
