# The built-in `base` model's first stage; base-finish is the second. data_dir holds the folders twitter2015 and twitter2017.
corpus: [twitter2015, twitter2017]
ignore_handles_in: [twitter2015]
encoder: FacebookAI/roberta-base
grounder: none  # trained on text; packing joins it to the built-in grounder
lora_rank: 16
learning_rate: 5.0e-4
head_learning_rate: 1.0e-3
num_train_epochs: 4
