# The built-in `small` model's last stage: tweets that `large` labels, beside the labelled ones.
# Give the output of the recipe `small-mix`: --init_from FOLDER.
corpus: [twitter2017, twitter2017, twitter2017, twitter2015, twitter2015, posts, posts]
teacher: large
unlabelled: [tweets_unlabelled, btc, tweebank_ner]
posts_from: {tweets_unlabelled: 20000}
ignore_handles_in: [twitter2015, tweebank_ner, tweets_unlabelled]
keep_out: [conll2003]
restyle: 0.1
init_from: small
grounder: none
encoder_dropout: 0.1
lora_rank: 64
learning_rate: 6.0e-4
head_learning_rate: 6.0e-4
per_device_train_batch_size: 48
num_train_epochs: 2
eval_strategy: "no"
