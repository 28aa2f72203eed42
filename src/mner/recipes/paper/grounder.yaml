# The one-stage grounder as published (Yang et al.), on Flickr30K Entities.
task: grounding
corpus: flickr30k_phrases
grounder: one-stage
backbone: darknet53.c2ns_in1k
phrase_encoder: google-bert/bert-base-uncased
grounder_width: 512
image_size: 256
phrases_per_image: 1
learning_rate: 1.0e-5  # the backbone's
head_learning_rate: 1.0e-4
optim: rmsprop
weight_decay: 5.0e-4
lr_scheduler_type: polynomial
lr_scheduler_kwargs: {power: 0.9}
warmup_steps: 0
per_device_train_batch_size: 32
num_train_epochs: 1400  # an epoch here draws one of an image's 14 or so phrases: 100 passes over them all
