# The built-in `small` model's third stage: the corpora of `base-mix`, and tweets that `base` labels.
# Give the output of the recipe `small-finish`: --init_from FOLDER.
corpus: [twitter2017, twitter2017, twitter2017, twitter2017, twitter2015, twitter2015, posts, posts, btc, tweebank_ner]
teacher: base
posts_from: {tweets_unlabelled: 16000, btc: 2500, tweebank_ner: 1200}
ignore_handles_in: [twitter2015, tweebank_ner, tweets_unlabelled]
keep_out: [conll2003]
running_text: true
restyle: 0.2
init_from: small
grounder: none
encoder_dropout: 0.0
lora_rank: 64
learning_rate: 6.0e-4
head_learning_rate: 8.0e-4
per_device_train_batch_size: 32
num_train_epochs: 1
eval_strategy: "no"
max_dev_posts: 750
