# One GPU, or hours on a CPU. The paper's recipe, for a teacher model's traces.
model_name_or_path: HuggingFaceTB/SmolLM-360M
dtype: float32
dataset_name: data
dataset_test_split: validation
output_dir: runs/paper
seed: 0
max_length: 2048

bf16: false
activation_checkpointing: true

per_device_train_batch_size: 4
num_train_epochs: 3

optim: adamw_torch_fused
learning_rate: 3.17e-5
weight_decay: 0.06
lr_scheduler_type: linear

logging_steps: 3
save_steps: 33
save_total_limit: 2
report_to: none
