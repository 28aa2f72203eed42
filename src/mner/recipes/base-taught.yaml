# The built-in `base` model's last stage: back to Twitter-2017's way of labelling, with tweets that `large` labels.
# Give the output of the recipe `base-mix`: --init_from FOLDER.
corpus: [twitter2017, twitter2017, twitter2017, twitter2015, posts, posts]
teacher: large
unlabelled: [tweets_unlabelled, btc]
posts_from: {tweets_unlabelled: 9000, btc: 2000}
ignore_handles_in: [twitter2015, tweets_unlabelled]
keep_out: [tweebank_ner, conll2003]
restyle: 0.08
init_from: base
grounder: none
encoder_dropout: 0.0
lora_rank: 16
learning_rate: 2.5e-4
head_learning_rate: 4.0e-4
per_device_train_batch_size: 32
num_train_epochs: 1
eval_strategy: "no"
