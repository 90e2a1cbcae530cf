"""Shell commands and changes of folder, as the file changes that they make."""

import pytest
from snippets import interpret

from tflint_ckpt.core.events import FileChange


def changes(source):
    events = interpret(f"import contextlib, os, subprocess\n{source}").rt.findings.events
    found = (event for event in events if isinstance(event, FileChange))
    return [e.touched or (e.source, e.written, e.removed) for e in found]


@pytest.mark.parametrize(
    ("source", "expected"),
    [
        ("os.system('mv a.h5 b.h5')", [("a.h5", "b.h5", "a.h5")]),
        ("os.system('mkdir -p d && cp -f a.h5 d/')", [("a.h5", "d/a.h5", None)]),
        ("subprocess.run(['rm', '-rf', 'my runs'], check=True)", [(None, None, "my runs")]),
        ("os.system('rm runs')", []),
        ("os.system('cd other; rm a.h5')", ["other/a.h5"]),
        ("os.system('cp -n a.h5 b.h5')", ["a.h5", "b.h5"]),
        ("os.system('echo rm a.h5')", []),
        ("os.system(unknown)", []),
        ("subprocess.call(['rm', 'a.h5'], cwd='other')", ["other/a.h5"]),
        (
            "with contextlib.chdir('d'): os.remove('a')\nos.remove('a')",
            [(None, None, "d/a"), (None, None, "a")],
        ),
    ],
)
def test_file_changes(source, expected):
    assert changes(source) == expected
