# The built-in `large` model, which teaches `base` and `small`. A corpus that is listed twice is read twice an epoch.
corpus: [twitter2017, twitter2017, twitter2015, posts, posts, posts, tweets_labelled]
picture_text: 1
keep_out: [btc]
restyle: 0.12
encoder: FacebookAI/roberta-large
grounder: none  # trained on text; packing joins it to the built-in grounder and linker
max_span_width: 12
lora_rank: 16
learning_rate: 3.0e-4
head_learning_rate: 5.0e-4
per_device_train_batch_size: 64
num_train_epochs: 3
eval_strategy: "no"
save_strategy: steps
save_steps: 500
