"""LibCST is tuned only in a process of our own, and parses the same there."""

import subprocess
import sys

PROGRAM = """
import ast, dataclasses, sys
from tflint_ckpt.core.host import Host, host
from tflint_ckpt.syntax import parse
standard = dataclasses.dataclass
host.set(Host(owns_process=sys.argv[1] == "ours"))
module = parse("a.py", open(dataclasses.__file__, "rb").read())
import libcst
assert dataclasses.dataclass is standard
assert libcst.Name("a") != libcst.Name("a") and {libcst.Name("a").with_changes(value="b")}
print(libcst.Name.__dataclass_params__.frozen)
print(ast.dump(ast.Module(module.body, []), include_attributes=True), ascii(module.comments))
"""


def test_nodes_stay_frozen_for_a_program_that_imports_us():
    ours, theirs = (
        subprocess.check_output([sys.executable, "-c", PROGRAM, owner]).split(maxsplit=1)
        for owner in ("ours", "theirs")
    )
    assert (ours[0], theirs[0]) == (b"False", b"True")
    assert ours[1] == theirs[1]
