# Multi-NER on GENIA, sized for a laptop.
corpus: genia
encoder: distilbert/distilroberta-base
reader: multi-ner
heads: per-type
reader_size: 192
match_size: 96
max_span_width: 16
nested: true
lora_rank: 64
learning_rate: 5.0e-4
head_learning_rate: 1.0e-3
num_train_epochs: 3
