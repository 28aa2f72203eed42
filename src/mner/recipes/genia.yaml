# Multi-NER on GENIA with a base-size encoder.
corpus: genia
encoder: FacebookAI/roberta-base
encoder_dropout: 0.0
reader: multi-ner
heads: per-type
reader_size: 192
match_size: 96
max_span_width: 10  # 0.06% of the training entities are wider
nested: true
lora_rank: 32
learning_rate: 6.0e-4
head_learning_rate: 1.2e-3
num_train_epochs: 3
eval_strategy: "no"
save_strategy: epoch
