# Fine-tunes the built-in `base` model on your own posts and types.
corpus: own
init_from: base
lora_rank: 16
learning_rate: 4.0e-4
head_learning_rate: 1.0e-3
per_device_train_batch_size: 8
num_train_epochs: 5
