# MRC-MNER on descriptions of Chinese paintings, with fusion. --fusion false is the text-only control.
corpus: cp_mner
encoder: sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2
grounder: owlvit
image_size: 224
fusion: true
allow_missing_images: true
reader_size: 96
match_size: 48
max_length: 128
lora_rank: 16
learning_rate: 1.0e-3
head_learning_rate: 2.0e-3
per_device_train_batch_size: 4
num_train_epochs: 1
