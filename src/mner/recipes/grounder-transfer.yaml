# Fine-tunes a grounder on the output of `mner corpus transfer`. Name it with --grounder FOLDER.
task: grounding
corpus: own
grounder: builtin
learning_rate: 1.0e-5
head_learning_rate: 1.0e-4
per_device_train_batch_size: 8
num_train_epochs: 3
