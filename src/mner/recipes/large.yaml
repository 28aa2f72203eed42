# The built-in `large` model's first stage; large-finish is the second.
corpus: [twitter2017, twitter2017, twitter2015, twitter2015, posts, posts, btc, tweebank_ner, conll2003]
posts_from: {btc: 1500, tweebank_ner: 800, conll2003: 800}
ignore_handles_in: [twitter2015, tweebank_ner]
ignore_misc_in: [conll2003]  # there it means nationalities
running_text: true
restyle: 0.2
encoder: FacebookAI/roberta-large
encoder_dropout: 0.0
grounder: none
lora_rank: 16
learning_rate: 3.0e-4
head_learning_rate: 1.0e-3
num_train_epochs: 1
eval_strategy: "no"
save_strategy: steps
save_steps: 200
max_dev_posts: 750
