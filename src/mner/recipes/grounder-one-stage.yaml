# A one-stage grounder sized for a laptop. A learning_rate of 0 freezes the backbone.
task: grounding
corpus: flickr30k_phrases
grounder: one-stage
backbone: resnet18.a1_in1k
phrase_encoder: sentence-transformers/all-MiniLM-L6-v2
grounder_width: 64
image_size: 128
phrases_per_image: 6
learning_rate: 0
head_learning_rate: 3.0e-3
per_device_train_batch_size: 8
num_train_epochs: 4
