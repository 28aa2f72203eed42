corpus: twitter2017
grounder: owlvit
reader_size: 24
match_size: 16
learning_rate: 3e-3
head_learning_rate: 1.0e-2
per_device_train_batch_size: 8
queries: {ORG: 'firm'}
visual_prompts: {PER: 'a red person'}
max_steps: 120
eval_strategy: steps
eval_steps: 60
disable_tqdm: true
