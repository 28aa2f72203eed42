# Fits only the linker of the built-in `base` model on your own boxed posts. The entities found stay the same.
task: linking
corpus: own
init_from: base
