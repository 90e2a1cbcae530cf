"""Record what real Hydra, pydantic-settings, FastAPI and Flask give for the programs of the tests.

The programs are the keys of the JSON files below, and this script rewrites their values. Give a new
one the value `null`. Then run `python -m recordings.record_libraries [NAME...]` in `tests/`, with
`hydra-core pydantic-settings fastapi httpx flask` installed. No port is opened.
"""

import argparse
import contextlib
import json
import os
import shlex
import sys
import tempfile
from pathlib import Path
from unittest import mock

_LIBRARIES = Path(__file__).resolve().parents[1] / "libraries"
RECORDINGS = {
    "hydra": _LIBRARIES / "settings/hydra.json",
    "pydantic": _LIBRARIES / "settings/pydantic_settings.json",
    "web": _LIBRARIES / "web.json",
}


def _composition(command):
    import hydra
    from omegaconf import OmegaConf

    parser = argparse.ArgumentParser()
    parser.add_argument("--config-name", "-cn", default="config")
    flags, overrides = parser.parse_known_args(shlex.split(command))
    with hydra.initialize_config_dir(os.path.abspath("conf"), version_base=None):
        return OmegaConf.to_container(hydra.compose(flags.config_name, overrides), resolve=True)


def _request(app):
    """Start an application, and ask it for `/`."""
    if hasattr(app, "test_client"):
        app.test_client().get("/")
        return
    from fastapi.testclient import TestClient

    with TestClient(app) as client:
        client.get("/")


def _result(source):
    script, names = Path("main.py").resolve(), {"__name__": "__main__"}
    script.write_text(source)
    with mock.patch.dict(os.environ, clear=True):
        exec(compile(source, str(script), "exec"), names)
        if "app" in names:
            _request(names["app"])
    return names["result"]


def _text(part):
    """One line for each entry."""
    if not isinstance(part, dict):
        return json.dumps(part)
    lines = (f"    {json.dumps(key)}: {json.dumps(value)}" for key, value in part.items())
    return "{\n" + ",\n".join(lines) + "\n  }"


def record(path):
    recording = json.loads(path.read_text())
    with tempfile.TemporaryDirectory() as folder, contextlib.chdir(folder):
        sys.path.insert(0, folder)
        for name, content in recording.get("files", {}).items():
            Path(name).parent.mkdir(parents=True, exist_ok=True)
            Path(name).write_text(content)
        for command in recording.get("compositions", ()):
            recording["compositions"][command] = _composition(command)
        for source in recording["programs"]:
            recording["programs"][source] = _result(recording["prelude"] + source)
    parts = (f"  {json.dumps(name)}: {_text(part)}" for name, part in recording.items())
    path.write_text("{\n" + ",\n".join(parts) + "\n}\n")


if __name__ == "__main__":
    for chosen in sys.argv[1:] or RECORDINGS:
        record(RECORDINGS[chosen])
