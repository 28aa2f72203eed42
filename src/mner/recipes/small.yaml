# The built-in `small` model's first stage; small-finish is the second. data_dir holds the folders twitter2015 and twitter2017.
corpus: [twitter2015, twitter2017]
ignore_handles_in: [twitter2015]
encoder: sentence-transformers/all-MiniLM-L6-v2
case_embedding: true
grounder: none  # trained on text; packing joins it to the built-in grounder
max_length: 96  # trained on short posts, it misses names in longer windows; almost every post fits in one
reader_size: 192
match_size: 96
lora_rank: 64
learning_rate: 6.0e-4
head_learning_rate: 1.0e-3
num_train_epochs: 5
