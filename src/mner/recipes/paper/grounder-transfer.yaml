# Jia et al.'s transfer step, on the output of `mner corpus transfer`. Give paper/grounder's run: --grounder FOLDER.
# They publish no settings for it, so these are the grounder's own, for fewer epochs.
task: grounding
corpus: own
grounder: one-stage
phrases_per_image: 1
learning_rate: 1.0e-5  # the backbone's
head_learning_rate: 1.0e-4
optim: rmsprop
weight_decay: 5.0e-4
lr_scheduler_type: polynomial
lr_scheduler_kwargs: {power: 0.9}
warmup_steps: 0
per_device_train_batch_size: 32
num_train_epochs: 40
