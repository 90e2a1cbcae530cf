"""Tracing runs that are spelled `module:name`, as console scripts and servers are."""

import pytest
from starts import start
from trees import write

CODE = """\
import sys

def main():
    raise ValueError(len(sys.argv[1]))

async def later():
    main()

class App:
    __module__ = "flask.app"

    def __call__(self, environ, start_response): ...

def make():
    return App()

app = make()
"""


@pytest.fixture
def trace(tmp_path, monkeypatch, tf_python):
    def outcome(run):
        monkeypatch.chdir(write(tmp_path, {"src/tool/__init__.py": "", "src/tool/cli.py": CODE}))
        return start("check", "--run", run, "--trace", "--python", str(tf_python.python))

    return outcome


@pytest.mark.tensorflow("2.15")
@pytest.mark.parametrize("name", ["main", "later"])
def test_a_function_runs_with_its_arguments(trace, name):
    assert "raised ValueError: 3" in trace(f"tool.cli:{name} abc").err


@pytest.mark.tensorflow("2.15")
@pytest.mark.parametrize("name", ["app", "make"])
def test_a_web_application_is_not_served(trace, name):
    assert "makes a web application" in trace(f"tool.cli:{name}").err
