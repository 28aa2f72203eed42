# The built-in `multilingual` model's first stage. data_dir holds twitter2017, twitter2015, posts and languages/.
corpus:
  [twitter2017, twitter2017, twitter2015, posts, conll2002_es, conll2002_nl, uner_pt, uner_zh, weibo_zh, stockmark_ja,
   klp_ko, aqmar_ar, multiconer_hi, wikineural_de, wikineural_fr, wikineural_it, wikineural_pl, wikineural_ru]
posts_from:
  {twitter2015: 600, conll2002_es: 3000, conll2002_nl: 4500, uner_pt: 1800, uner_zh: 1800, stockmark_ja: 1800,
   klp_ko: 1800, multiconer_hi: 700, wikineural_de: 900, wikineural_fr: 700, wikineural_it: 500, wikineural_pl: 700,
   wikineural_ru: 1200}
ignore_handles_in: [twitter2015]
running_text: true
place_embedding: true
restyle: 0.12
encoder: FacebookAI/xlm-roberta-base
encoder_dropout: 0.0
grounder: none
max_span_width: 20  # in Chinese, Japanese and Korean, characters
match_size: 96
lora_rank: 32
learning_rate: 5.0e-4
head_learning_rate: 1.5e-3
per_device_train_batch_size: 16
num_train_epochs: 1
eval_strategy: "no"
save_strategy: steps
save_steps: 500
max_dev_posts: 200
