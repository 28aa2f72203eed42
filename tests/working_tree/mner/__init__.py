"""Makes `import mner` give this checkout, whatever copy is installed. conftest.py puts it first on the path."""

from pathlib import Path

_root = Path(__file__).resolve().parents[3]
__path__ = [str(_root / "src" / "mner"), str(_root)]
__file__ = str(_root / "src" / "mner" / "__init__.py")
exec(compile(Path(__file__).read_text(encoding="utf-8"), __file__, "exec"))
