# The built-in `base` model. A corpus that is listed twice is read twice an epoch.
corpus: [twitter2017, twitter2017, twitter2015, posts, posts, posts_written, tweets_labelled]
teacher: large
teacher_backend: onnx-int8
posts_from: {posts_written: 6000, tweets_labelled: 1000, tweets_unlabelled: 8000}
sample_seed: 1
picture_text: 2
keep_out: [btc]
restyle: 0.12
encoder: FacebookAI/roberta-base
encoder_dropout: 0.0
grounder: none  # trained on text; packing joins it to the built-in grounder and linker
max_span_width: 12
lora_rank: 16
learning_rate: 2.0e-4
head_learning_rate: 3.0e-4
per_device_train_batch_size: 32
num_train_epochs: 4
eval_strategy: "no"
save_strategy: steps
save_steps: 100
max_dev_posts: 750
