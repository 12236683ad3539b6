"""The hash changes with the code that a file uses, and with nothing else."""

import shutil
import subprocess
import sys

import pytest

from statewise.support.code_hash import code_hash, module_files

PACKAGE = module_files("statewise.version")[0].parent


@pytest.mark.parametrize(
    ("before", "after", "same"),
    [
        ("x = 1  # it's (one\n", "# Two.\n\nx = 1\n", True),
        ('def f():\n    """One (a."""\n    g()', 'def f():\n    """Two.\n\n    """\n    g()', True),
        ('x = "#1"', 'x = "#2"', False),
        ('x = "\\"#1"', 'x = "\\"#2"', False),
        ('x = """a\nb"""', 'x = """a\n\nb"""', False),
        ('f(  # )\n    ")",\n    """a"""\n)', 'f(  # )\n    ")",\n    """b"""\n)', False),
        ("if a:\n    f()\ng()", "if a:\n    f()\n    g()", False),
    ],
)
def test_only_comments_docstrings_and_blank_lines_are_skipped(tmp_path, before, after, same):
    (tmp_path / "before.py").write_text(before)
    (tmp_path / "after.py").write_text(after)
    assert (code_hash(tmp_path / "before.py") == code_hash(tmp_path / "after.py")) == same


def test_every_way_to_name_a_module_is_followed(tmp_path):
    users = {
        "from statewise.kinds.one import X": True,
        "from statewise.kinds import (\n    two,\n    one as first,\n)": True,
        "import statewise.kinds.one": True,
        'import_module("statewise.kinds.one")': True,
        'import_module(f"statewise.kinds.{name}")': True,
        "from statewise import kinds": True,
        "from statewise.kinds import X": True,
        "from statewise.kinds import two": False,
        "# from statewise.kinds.one import X": False,
    }
    library = shutil.copytree(PACKAGE, tmp_path / "statewise")
    (library / "kinds").mkdir()
    (library / "kinds/__init__.py").write_text("from statewise.kinds.one import X")
    (library / "kinds/two.py").write_text("X = 2")
    for n, text in enumerate(users):
        (tmp_path / f"{n}.py").write_text(text)

    def hashes(code):
        (library / "kinds/one.py").write_text(code)
        program = "from pathlib import Path; from statewise.support.code_hash import code_hash\n"
        program += f"for n in range({len(users)}): print(code_hash(Path(f'{{n}}.py')))"
        return subprocess.check_output([sys.executable, "-c", program], cwd=tmp_path).split()

    changed = [old != new for old, new in zip(hashes("X = 1"), hashes("X = 3"), strict=True)]
    assert dict(zip(users, changed, strict=True)) == users
