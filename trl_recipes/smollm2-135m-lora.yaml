# A CPU or a GPU. A LoRA adapter on SmolLM2-135M, for any teacher's traces.
model_name_or_path: HuggingFaceTB/SmolLM2-135M
dtype: float32
dataset_name: data
dataset_test_split: validation
output_dir: runs/smollm2-135m-lora
seed: 0
max_length: 8192

bf16: false
activation_checkpointing: true

use_peft: true
lora_r: 32
lora_alpha: 64
lora_dropout: 0.0
lora_target_modules: [q_proj, k_proj, v_proj, o_proj, gate_proj, up_proj, down_proj]

train_sampling_strategy: sequential
per_device_train_batch_size: 4
num_train_epochs: 1

learning_rate: 1.0e-3
adam_beta2: 0.98
warmup_steps: 20
lr_scheduler_type: linear

logging_steps: 10
save_steps: 100
save_total_limit: 2
report_to: none
