# Multi-NER on GENIA, sized for a laptop.
corpus: genia
encoder: sentence-transformers/all-MiniLM-L6-v2
case_embedding: true
reader: multi-ner
heads: per-type
reader_size: 192
match_size: 96
max_span_width: 16
nested: true
learning_rate: 2.5e-4
head_learning_rate: 1.0e-3
num_train_epochs: 3
