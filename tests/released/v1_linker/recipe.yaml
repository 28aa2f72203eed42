task: linking
corpus: own
linker: new
cues: [prior, people, text, looks]
prior_corpus: []
hide_person_names: true
box_threshold: 0.5
