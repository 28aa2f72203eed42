# The built-in `open` model. data_dir holds open_types/, social/, zero_shot/ and the Twitter corpora.
task: open
corpus: [topics, topics, pilener, fewnerd, multiconer_en, fmnerg, btc]
posts_from: {pilener: 550, fewnerd: 4000, multiconer_en: 2500, fmnerg: 1500, btc: 3500}
dev_corpus: [topics, wfb, btc]
keep_out: [twitter2015, twitter2017, crossner_ai, crossner_literature, crossner_music, crossner_politics, crossner_science]
encoder: sentence-transformers/all-mpnet-base-v2
encoder_dropout: 0.0
case_embedding: true
running_text: true
max_length: 128
grounder: none
lora_rank: 16
learning_rate: 6.0e-4
head_learning_rate: 1.0e-3
num_train_epochs: 1
eval_strategy: "no"
save_strategy: steps
save_steps: 200
max_dev_posts: 450
