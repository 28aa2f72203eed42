# Does the reader use the image? Train on the output of `mner corpus diagnostic`.
corpus: own
encoder: sentence-transformers/all-MiniLM-L6-v2
grounder: owlvit
image_size: 384
fusion: true
visual_prompts: {person: a person, animal: an animal, vehicle: a vehicle}
reader_size: 128
match_size: 64
lora_rank: 4
learning_rate: 1.0e-4
head_learning_rate: 1.0e-3
per_device_train_batch_size: 8
num_train_epochs: 6
