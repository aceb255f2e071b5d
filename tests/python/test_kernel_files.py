import importlib
import subprocess
import sys
from pathlib import Path

from numba.extending import is_jitted

import pysepsis


def test_no_kernel_calls_one_in_another_package():
    """numba would go on running the old callee from the caller's cache after an upgrade."""
    root, calls = Path(pysepsis.__file__).parent, []
    for file in root.rglob("*.py"):
        if "kernel" in file.read_text(encoding="utf-8"):
            name = ".".join(file.relative_to(root.parent).with_suffix("").parts)
            names = vars(importlib.import_module(name))
            for caller in (one.py_func for one in names.values() if is_jitted(one)):
                used = (caller.__globals__.get(word) for word in caller.__code__.co_names)
                calls += [(caller.__module__, one.py_func.__module__) for one in used if is_jitted(one)]
    assert calls
    assert [(a, b) for a, b in calls if a.rpartition(".")[0] != b.rpartition(".")[0]] == []


def test_a_cached_kernel_follows_a_change_in_its_callee(tmp_path):
    source = "from pysepsis.kernel import kernel\n{}\n@kernel\ndef {}():\n    return {}\n"
    (tmp_path / "outer.py").write_text(source.format("from inner import inner", "outer", "inner()"))
    for value in (1, 22):
        (tmp_path / "inner.py").write_text(source.format("", "inner", value))
        code = "from outer import outer; print(outer())"
        assert int(subprocess.check_output([sys.executable, "-c", code], cwd=tmp_path)) == value
