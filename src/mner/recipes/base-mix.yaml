# The built-in `base` model's third stage: more corpora, and text in any case and over several lines.
# Give the output of the recipe `base-finish`: --init_from FOLDER.
corpus: [twitter2017, twitter2017, twitter2017, twitter2017, twitter2015, twitter2015, posts, posts, posts, btc, tweebank_ner, conll2003]
posts_from: {btc: 2500, tweebank_ner: 1200, conll2003: 1500}
ignore_handles_in: [twitter2015, tweebank_ner]
ignore_misc_in: [conll2003]  # there it means nationalities
running_text: true
restyle: 0.3
init_from: base
grounder: none
lora_rank: 16
learning_rate: 3.0e-4
head_learning_rate: 5.0e-4
per_device_train_batch_size: 24
num_train_epochs: 1
eval_strategy: "no"
max_dev_posts: 750
