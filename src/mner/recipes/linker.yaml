# The built-in linker. data_dir holds posts, twitter_gmner, twitter2015 and twitter2017.
task: linking
corpus: posts
prior_corpus: [twitter_gmner]
keep_out: [twitter2015, twitter2017, posts]
init_from: base
grounder: builtin
linker: new
box_threshold: 0.3  # box F1 on posts/dev is flat from 0.25 to 0.4, and logos27/dev favours the lower end
