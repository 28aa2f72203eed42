# The built-in `multilingual` model. Each run draws this many sentences of a corpus, by `sample_seed`, or else reads it all.
corpus:
  [twitter2017, posts, posts, posts, posts_written, tweets_labelled, conll2002_es, conll2002_nl, uner_pt, uner_zh,
   weibo_zh, stockmark_ja, klp_ko, aqmar_ar, aqmar_ar, multiconer_hi, wikineural_de, wikineural_fr, wikineural_it,
   wikineural_pl, wikineural_ru]
posts_from:
  {posts_written: 10000, tweets_labelled: 1000, conll2002_es: 1500, conll2002_nl: 4000, uner_pt: 1000, uner_zh: 1400,
   stockmark_ja: 1400, klp_ko: 1300, multiconer_hi: 400, wikineural_de: 350, wikineural_fr: 300, wikineural_it: 300,
   wikineural_pl: 350, wikineural_ru: 400}
sample_seed: 3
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
learning_rate: 2.0e-4
head_learning_rate: 3.0e-4
per_device_train_batch_size: 32
num_train_epochs: 4
eval_strategy: "no"
save_strategy: steps
save_steps: 100
max_dev_posts: 100
