# Multi-NER as published (Wang et al.). Accumulating 8 batches stands for their 4 on each of 2 GPUs.
corpus: conll2003
encoder: google-bert/bert-base-uncased
encoder_dropout: 0.1
encoding: joint
reader: multi-ner
heads: per-type
nested: false
keep_urls: true
max_length: 200
reader_size: 768
dropout: 0.0
match_size: 2048
match_dropout: 0.3
max_span_width: 32
width_embedding: false
span_candidates: predicted
span_score: min
tune_thresholds: false
boundary_loss_weight: 0.476  # 1 : 1 : 0.1, over 2.1
match_loss_weight: 0.0476
learning_rate: 2.0e-5
adam_beta2: 0.999
weight_decay: 0.01
warmup_steps: 0
per_device_train_batch_size: 1
gradient_accumulation_steps: 8
num_train_epochs: 18
