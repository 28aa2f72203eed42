# The built-in `small` model. A corpus that is listed twice is read twice an epoch.
corpus:
  [twitter2017, twitter2017, twitter2017, twitter2017, twitter2015, twitter2015, posts, posts, posts, posts,
   posts_written, posts_written, posts_written, tweets_labelled]
restyle: 0.1
encoder: sentence-transformers/all-MiniLM-L6-v2
encoder_dropout: 0.0
case_embedding: true
grounder: none  # trained on text; packing joins it to the built-in grounder and linker
max_length: 96  # trained on short posts, it misses names in longer windows; almost every post fits in one
max_span_width: 12
reader_size: 192
match_size: 96
lora_rank: 64
learning_rate: 5.0e-4
head_learning_rate: 5.0e-4
per_device_train_batch_size: 48
num_train_epochs: 4
eval_strategy: "no"
save_strategy: steps
save_steps: 200
