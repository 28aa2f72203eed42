"""Swaps a recipe's pretrained parts for tiny ones."""


def tiny_parts(run, parts, checkpoint):
    swaps = {"detector": parts["detector"], "phrase_encoder": parts["encoder"]}
    swaps |= {"backbone": "test_resnet", "grounder_width": 16, "image_size": 64, "max_steps": 1, "max_dev_posts": 2}
    swaps |= {"init_from": checkpoint} if run.init_from else {"encoder": parts["encoder"]}
    swaps |= {"crop_backbone": "test_resnet"} if run.crop_backbone else {}
    return swaps | ({"grounder": "owlvit"} if run.grounder == "builtin" else {})
