# The built-in `multilingual` model. A corpus that is listed twice is read twice an epoch.
corpus:
  [twitter2017, twitter2017, posts, posts, posts, tweets_labelled, conll2002_es, conll2002_nl, uner_pt, uner_zh,
   weibo_zh, weibo_zh, stockmark_ja, klp_ko, aqmar_ar, aqmar_ar, multiconer_hi, wikineural_de, wikineural_fr,
   wikineural_it, wikineural_pl, wikineural_ru]
posts_from:
  {uner_pt: 4000, multiconer_hi: 2000, wikineural_de: 2000, wikineural_fr: 2000, wikineural_it: 2000,
   wikineural_pl: 2000, wikineural_ru: 2000}
picture_text: 1
keep_out: [twitter2015]
place_embedding: true
particles: {leading: 在是的与和, trailing: 的在のでには}  # XLM-R's vocabulary joins these to common place names
restyle: 0.08
encoder: FacebookAI/xlm-roberta-base
grounder: none  # trained on text; packing joins it to the built-in grounder and linker
max_span_width: 20  # in Chinese, Japanese and Korean, characters
match_size: 96
lora_rank: 32
learning_rate: 5.0e-4
head_learning_rate: 7.0e-4
per_device_train_batch_size: 96
num_train_epochs: 4
eval_strategy: "no"
save_strategy: steps
save_steps: 500
max_dev_posts: 700
