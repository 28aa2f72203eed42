"""For maintainers: packs a finished run into hub/builtin. Run it as `python -m mner.scripts.pack_builtin`."""

from argparse import ArgumentParser
from pathlib import Path

from ..hub.builtin.assemble import HERE, IMAGE_PARTS, NAMES
from ..hub.builtin.pack import pack

if __name__ == "__main__":
    parser = ArgumentParser(description=__doc__)
    parser.add_argument("name", choices=[*NAMES, *IMAGE_PARTS])
    parser.add_argument("run", type=Path, help="the run's output_dir")
    parser.add_argument("--scores", type=Path, nargs="*", default=[], help="results of `mner score`, for the card")
    parser.add_argument("--share", type=float, default=1.0, help="of the run, in an average with the present weights")
    args = parser.parse_args()
    pack(args.run, HERE / args.name, args.scores, args.share)
