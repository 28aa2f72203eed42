# The built-in `multilingual` model's second stage: other sentences of the large corpora, and all of the Dutch.
# Give the output of the recipe `multilingual`: --init_from FOLDER.
corpus:
  [twitter2017, posts, conll2002_es, conll2002_nl, conll2002_nl, uner_pt, uner_zh, weibo_zh, stockmark_ja, klp_ko,
   aqmar_ar, aqmar_ar, aqmar_ar, multiconer_hi, wikineural_de, wikineural_fr, wikineural_it, wikineural_pl,
   wikineural_ru]
posts_from:
  {conll2002_es: 1500, uner_pt: 900, uner_zh: 900, weibo_zh: 600, stockmark_ja: 900, klp_ko: 900, multiconer_hi: 900,
   wikineural_de: 700, wikineural_fr: 600, wikineural_it: 500, wikineural_pl: 800, wikineural_ru: 1200}
sample_seed: 1
keep_out: [twitter2015]
restyle: 0.08
init_from: multilingual
encoder_dropout: 0.0
grounder: none
lora_rank: 32
learning_rate: 3.0e-4
head_learning_rate: 6.0e-4
per_device_train_batch_size: 32
num_train_epochs: 1
eval_strategy: "no"
save_strategy: steps
save_steps: 100
max_dev_posts: 400
