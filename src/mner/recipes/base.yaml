# The built-in `base` model. A corpus that is listed twice is read twice an epoch.
corpus:
  [twitter2017, twitter2017, twitter2017, twitter2015, twitter2015, posts, posts, posts, posts, tweets_labelled,
   tweets_labelled]
picture_text: 3
teacher: large
unlabelled: [tweets_unlabelled, fewnerd, conll2003]
posts_from: {tweets_unlabelled: 70000, fewnerd: 10000, conll2003: 5000}
keep_out: [btc]
restyle: 0.12
encoder: FacebookAI/roberta-base
grounder: none  # trained on text; packing joins it to the built-in grounder and linker
max_span_width: 12
lora_rank: 16
learning_rate: 7.0e-4
head_learning_rate: 7.0e-4
per_device_train_batch_size: 160
num_train_epochs: 3
eval_strategy: "no"
save_strategy: steps
save_steps: 500
