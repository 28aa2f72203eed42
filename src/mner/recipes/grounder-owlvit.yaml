# The built-in grounder: OWL-ViT's class and box heads, tuned on cached image features.
task: grounding
corpus: flickr30k_phrases
grounder: owlvit
image_size: 576
learning_rate: 1.0e-4
per_device_train_batch_size: 4
num_train_epochs: 3
