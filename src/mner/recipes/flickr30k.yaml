# MRC-MNER with fusion on Flickr30K Entities captions: typed phrases with their boxes.
corpus: flickr30k_entities
encoder: sentence-transformers/all-MiniLM-L6-v2
grounder: builtin
image_size: 576
fusion: true
visual_prompts:
  people: a person
  clothing: clothes
  bodyparts: a hand or head
  animals: an animal
  vehicles: a vehicle
  instruments: a musical instrument
  scene: the background
  other: an object
max_train_posts: 2750
max_dev_posts: 500
reader_size: 128
match_size: 64
learning_rate: 2.0e-4
head_learning_rate: 2.0e-3
num_train_epochs: 1
