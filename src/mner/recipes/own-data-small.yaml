# Fine-tunes the built-in `small` model on your own posts and types: minutes on a laptop.
corpus: own
init_from: small
learning_rate: 2.0e-4
head_learning_rate: 1.0e-3
per_device_train_batch_size: 8
num_train_epochs: 5
