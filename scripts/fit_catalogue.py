"""For maintainers: fits the weights in mner/catalogue. Run it as `python -m mner.scripts.fit_catalogue`."""

from argparse import ArgumentParser
from pathlib import Path

from ..data.corpora.catalog import load_corpus
from ..evaluation.catalogue_scoring import read_linking
from ..inference.installed_pipeline import load_pipeline
from ..training.catalogue_fitting import fit_entry_choice, name_examples, passages_of, regression, write_weights

if __name__ == "__main__":
    parser = ArgumentParser(description=__doc__)
    parser.add_argument("--data_dir", type=Path, required=True, help="the folder that holds linking/ and posts/")
    args = parser.parse_args()
    engine = load_pipeline("base", images=False).engine
    rows, catalogue = read_linking(args.data_dir, "train")
    names = name_examples(load_corpus("posts", args.data_dir).rows("train"), engine.reader.vocabulary)
    write_weights({"name": regression(list(names))} | fit_entry_choice(passages_of(engine, rows, catalogue), catalogue))
