# The built-in `base` model's second stage, weighted to Twitter-2017, whose labels are the more complete.
# Give the output of the recipe `base`: --init_from FOLDER.
corpus: [twitter2015, twitter2017, twitter2017, twitter2017, twitter2017]
ignore_handles_in: [twitter2015]
init_from: base
grounder: none
lora_rank: 16
learning_rate: 3.0e-4
head_learning_rate: 5.0e-4
num_train_epochs: 1
