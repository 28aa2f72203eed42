# The built-in `multilingual` model. Each run draws this many sentences of each language, by `sample_seed`.
corpus:
  [twitter2017, posts, posts, tweets_labelled, conll2002_es, conll2002_nl, uner_pt, uner_zh, weibo_zh, stockmark_ja,
   klp_ko, aqmar_ar, multiconer_hi, wikineural_de, wikineural_fr, wikineural_it, wikineural_pl, wikineural_ru]
posts_from:
  {twitter2017: 1200, tweets_labelled: 1500, conll2002_es: 450, conll2002_nl: 1000, uner_pt: 300, uner_zh: 400,
   weibo_zh: 250, stockmark_ja: 400, klp_ko: 250, aqmar_ar: 350, multiconer_hi: 150, wikineural_de: 150,
   wikineural_fr: 100, wikineural_it: 100, wikineural_pl: 150, wikineural_ru: 200}
sample_seed: 2
keep_out: [twitter2015]
place_embedding: true
particles: {leading: 在是的与和, trailing: 的在のでには}  # XLM-R's vocabulary joins these to common place names
restyle: 0.08
encoder: FacebookAI/xlm-roberta-base
encoder_dropout: 0.0
grounder: none  # trained on text; packing joins it to the built-in grounder and linker
max_span_width: 20  # in Chinese, Japanese and Korean, characters
match_size: 96
lora_rank: 32
learning_rate: 1.5e-4
head_learning_rate: 3.0e-4
per_device_train_batch_size: 32
num_train_epochs: 4
eval_strategy: "no"
save_strategy: steps
save_steps: 100
max_dev_posts: 100
