"""Draws a run's loss and dev curves."""

from pathlib import Path

CURVES_FILE = "training_curves.png"


def draw_curves(curves: dict[str, list[list[float]]], path: Path) -> None:
    """`curves` holds [step, value] pairs under each panel's title."""
    from matplotlib.figure import Figure  # it is slow to import, and only saving a model needs it

    figure = Figure(figsize=(4 * len(curves), 3), layout="constrained")
    for axes, (title, points) in zip(figure.subplots(1, len(curves), squeeze=False)[0], curves.items(), strict=True):
        axes.plot([step for step, _ in points], [value for _, value in points], marker=".")
        axes.set(title=title, xlabel="step")
        axes.grid(alpha=0.3)
    figure.savefig(path, dpi=100)
