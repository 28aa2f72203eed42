"""Swaps a recipe's pretrained parts for tiny ones, and its corpora for invented ones."""

from mner.data.corpora.catalog import FOLDER_NAMES
from mner.data.corpora.token_corpora import SCHEMES
from support.corpora import NESTED, write_json_lines, write_twitter


def write_corpus(data_dir, name, number):
    folder = data_dir / FOLDER_NAMES.get(name, name)
    if name not in SCHEMES:
        return write_twitter(folder, first_id=100 * number)
    theirs = {ours: own for own, ours in (SCHEMES[name].types or {}).items()}
    for split in ("train", "dev"):
        records = [
            {
                "tokens": [*post["tokens"], split, str(number)],
                "entities": [{"start": s, "end": e, "type": theirs.get(t, t)} for s, e, t in post["entities"][:1]],
            }
            for post in NESTED
        ]
        write_json_lines(folder / f"{split}.jsonl", records)


def tiny_parts(run, parts, checkpoint):
    swaps = {"detector": parts["detector"], "phrase_encoder": parts["encoder"], "matcher": parts["matcher"]}
    swaps |= {"backbone": "test_resnet", "grounder_width": 16, "image_size": 64, "max_steps": 1, "max_dev_posts": 2}
    swaps |= {"init_from": checkpoint} if run.init_from else {"encoder": parts["encoder"]}
    swaps |= {"crop_backbone": "test_resnet"} if run.crop_backbone else {}
    return swaps | ({"grounder": "owlvit"} if run.grounder == "builtin" else {})
