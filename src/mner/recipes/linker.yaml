# The built-in linker. data_dir holds posts and logos10.
task: linking
corpus: [posts, logos10]
dev_corpus: [posts]
init_from: base
grounder: builtin
linker: new
known_logos: builtin
box_threshold: 0.35  # box F1 on posts/dev is flat from 0.2 to 0.5, and logos27/dev favours the lower end
