# The built-in `large` model's second stage, weighted to Twitter-2017, whose labels are the more complete.
# Give the output of the recipe `large`: --init_from FOLDER.
corpus: [twitter2017, twitter2017, twitter2017, twitter2015, posts]
ignore_handles_in: [twitter2015]
keep_out: [btc, tweebank_ner]
restyle: 0.1
init_from: large
encoder_dropout: 0.0
grounder: none
lora_rank: 16
learning_rate: 2.0e-4
head_learning_rate: 4.0e-4
per_device_train_batch_size: 24
num_train_epochs: 1
eval_strategy: "no"
save_strategy: steps
save_steps: 200
