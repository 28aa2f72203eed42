# MRC-MNER on Twitter-2015, sized for a laptop. Add --fusion true if you have the images.
corpus: twitter2015
encoder: sentence-transformers/all-MiniLM-L6-v2
grounder: builtin
reader_size: 192
match_size: 96
learning_rate: 2.0e-4
head_learning_rate: 1.0e-3
num_train_epochs: 3
