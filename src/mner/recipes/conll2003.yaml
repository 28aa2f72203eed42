# Multi-NER on CoNLL03, sized for a laptop.
corpus: conll2003
encoder: distilbert/distilroberta-base
reader: multi-ner
heads: per-type
reader_size: 192
match_size: 96
max_span_width: 10
lora_rank: 32
learning_rate: 5.0e-4
head_learning_rate: 1.0e-3
num_train_epochs: 2
