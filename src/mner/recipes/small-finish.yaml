# The built-in `small` model's second stage, weighted to Twitter-2017, whose labels are the more complete.
# Give the output of the recipe `small`: --init_from FOLDER.
corpus: [twitter2015, twitter2017, twitter2017, twitter2017, twitter2017]
ignore_handles_in: [twitter2015]
init_from: small
grounder: none
lora_rank: 64
learning_rate: 4.0e-4
head_learning_rate: 5.0e-4
num_train_epochs: 1
