"""The interpreter knows of libraries only what its caller passes in."""

import pytest
from snippets import MemoryFiles, run_main

from tflint_ckpt.interpreter.registry import Library


def gaps(source, **knowledge):
    return run_main(MemoryFiles({"main.py": source}), library=Library({}, **knowledge)).gaps


@pytest.mark.parametrize("package", ["numpy", "os", "tensorflow"])
def test_a_package_is_harmless_only_if_the_caller_says_so(package):
    source = f"import {package}\n{package}.run()"
    assert gaps(source) == [f"`{package}.run` is not modelled"]
    assert gaps(source, inert=frozenset({package})) == []


def test_the_caller_may_handle_a_call_by_its_name():
    source = "import nets\nnets.load_weights()\nnets.build()"

    def guess_call(rt, package, name):
        return (package, name) == ("nets", "nets.load_weights")

    assert gaps(source, guess_call=guess_call) == ["`nets.build` is not modelled"]
