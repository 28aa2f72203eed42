# The built-in linker. data_dir holds posts and logos10.
task: linking
corpus: [posts, logos10]
dev_corpus: [posts]
init_from: base
grounder: builtin
linker: new
