"""Scores as a table for the terminal."""

from typing import Any


def _table(title: str, rows: dict[str, dict[str, float]]) -> list[str]:
    columns = [key for key, value in next(iter(rows.values()), {}).items() if isinstance(value, int | float)]
    width = max(map(len, [title, *rows]))
    lines = [f"{title:{width}}" + "".join(f"{column:>13}" for column in columns)]
    for name, row in rows.items():
        cells = (f"{row[key]:13.2f}" if isinstance(row[key], float) else f"{row[key]:13}" for key in columns)
        lines.append(f"{name:{width}}" + "".join(cells))
    return [*lines, ""]


def format_report(result: dict[str, Any]) -> str:
    lines = [f"{result['model']} on {result['corpus']}, {result['split']}", ""]
    overall = {key: result[key] for key in next(iter(result["by_type"].values()), ("precision", "recall", "f1"))}
    lines += _table("type", result["by_type"] | {"(all)": overall})
    for key, title in (
        ("by_length", "words"),
        ("by_nesting", "nesting"),
        ("by_novelty", "in train"),
        ("grounded", "with boxes"),
        ("watch", "spotted"),
        ("listed", "listed names"),
        ("catalogue", "% of photos"),
        ("candidates", "candidates"),
    ):
        if key in result:
            lines += _table(title, result[key])
    if boxes := result.get("boxes"):
        overall = {key: boxes[key] for key in ("precision", "recall", "f1", "boxes", "gold")}
        lines += _table("boxes by type", boxes["by_type"] | {"(all)": overall})
        for key in ("by_cue", "by_group", "by_score"):
            lines += _table(f"boxes {key.replace('_', ' ')}", boxes[key]) if boxes[key] else []
        lines.append(f"percent of entities other than PER with a box: {boxes['percent_of_non_persons_boxed']:.1f}")
    if names := result.get("picture_names"):
        overall = {key: names[key] for key in ("precision", "recall", "f1", "gold")}
        lines += ["", *_table("picture names by cue", names["by_cue"] | {"(all)": overall})]
        lines += _table("picture names by score", names["by_score"])
    for key in ("error_counts", "baselines"):
        if key in result:
            counts = ", ".join(f"{name} {value:g}" for name, value in result[key].items())
            lines.append(f"{key}: {counts}".replace("_", " "))
    if "type_accuracy" in result:
        lines.append(f"type accuracy where the span is right: {result['type_accuracy']:.2f}")
    return "\n".join(lines)
