"""Restores behind web applications, console scripts, gin and pydantic-settings."""

import pytest
from trees import write

from tflint_ckpt.commands import check as command
from tflint_ckpt.core.diagnostic import Status
from tflint_ckpt.discovery.opening import open_project

PROJECT = {
    "requirements.txt": "tensorflow==2.22.0\nkeras==3.16.0",
    "net.py": """
import keras
def build(width):
    return keras.Sequential([keras.Input((3,)), keras.layers.Dense(width), keras.layers.Dense(1)])
def load(width):
    model = build(width)
    model.load_weights("m.weights.h5")
    return model
""",
    "train.py": "import net\nnet.build(8).save_weights('m.weights.h5')",
}
WIDTHS = pytest.mark.parametrize(("width", "status"), [(8, Status.VERIFIED), (4, Status.FAILED)])


@pytest.fixture
def check(tmp_path, monkeypatch):
    def report(files):
        monkeypatch.chdir(write(tmp_path, PROJECT | files))
        return command.check([open_project()]).report

    return report


def statuses(report):
    return [restore.status for restore in report.restores]


APPLICATIONS = {
    "lifespan": """
@contextlib.asynccontextmanager
async def lifespan(app):
    app.state.model = net.load(WIDTH)
    yield
app = fastapi.FastAPI(lifespan=lifespan)
""",
    "event, then a router's handler": """
app, router = fastapi.FastAPI(), fastapi.APIRouter()
@app.on_event("startup")
async def start():
    app.state.width = WIDTH
@router.post("/")
async def predict(body):
    net.load(app.state.width)
app.include_router(router)
""",
    "dependency": """
app = fastapi.FastAPI()
def model():
    return net.load(WIDTH)
@app.get("/")
def predict(model=fastapi.Depends(model)): ...
if __name__ == "__main__":
    uvicorn.run("app:app", port=80)
""",
    "before a request": """
app = flask.Flask(__name__)
@app.before_request
def prepare():
    global model
    model = net.load(WIDTH)
if __name__ == "__main__":
    app.run()
""",
}


@WIDTHS
@pytest.mark.parametrize("name", APPLICATIONS)
def test_an_application_is_served(check, name, width, status):
    code = f"import contextlib, fastapi, flask, uvicorn, net\nWIDTH = {width}{APPLICATIONS[name]}"
    assert statuses(check({"app.py": code})) == [status]


FACTORY = """
import flask, os, net
def create_app():
    app = flask.Flask(__name__)
    @app.route("/")
    def predict():
        net.load(int(os.environ.get("WIDTH", 2)))
    return app
app = create_app()
application = app
"""


@pytest.mark.parametrize(
    "server",
    [
        "uvicorn app:app --port 80",
        "python -m uvicorn app:app",
        "gunicorn -b localhost:80 'app:create_app()'",
        "gunicorn -w 2 app",
        "flask run",
        "uv run flask --app app.py run",
    ],
)
def test_a_documented_server_gives_its_environment(check, server):
    files = {"app.py": FACTORY, "README.md": f"```\nWIDTH=8 {server}\n```"}
    assert statuses(check(files)) == [Status.VERIFIED]


CLI = """
import argparse, net
def main():
    parser = argparse.ArgumentParser()
    parser.add_argument("--width", type=int, default=2)
    net.load(parser.parse_args().width)
"""


@WIDTHS
def test_a_documented_console_script_gives_its_arguments(check, width, status):
    files = {
        "cli.py": CLI,
        "pyproject.toml": '[project.scripts]\nnet-use = "cli:main"\n',
        "README.md": f"```\nconda create -n net-use x\npoetry run net-use --width {width}\n```",
    }
    assert statuses(check(files)) == [status]


SETTINGS = """
import net
from pydantic_settings import BaseSettings, SettingsConfigDict
class Settings(BaseSettings{}):
    width: int = 8
    {}
net.load(Settings().width)
"""
PREFIXED = SETTINGS.format(
    "", "model_config = SettingsConfigDict(env_prefix='a_', env_file='.env')"
)


@pytest.mark.parametrize(
    ("code", "variable", "dotenv", "status"),
    [
        (PREFIXED, "WIDTH=4", "", Status.VERIFIED),
        (PREFIXED, "A_WIDTH=4", "", Status.FAILED),
        (PREFIXED, "a_width=8", "A_WIDTH=4", Status.VERIFIED),
        (PREFIXED, "", "A_WIDTH=4", Status.UNVERIFIED),
        (SETTINGS.format(", env_prefix='a_'", ""), "A_WIDTH=4", "", Status.FAILED),
        (SETTINGS.format("", "class Config: env_prefix = 'a_'"), "A_WIDTH=4", "", Status.FAILED),
        (SETTINGS.format(", cli_parse_args=True", ""), "", "", Status.UNVERIFIED),
    ],
    ids=range(7),
)
def test_settings_come_from_the_environment(check, code, variable, dotenv, status):
    files = {"use.py": code, ".env": dotenv, "run.sh": f"{variable} python use.py"}
    assert statuses(check(files)) == [status]


GIN = """
import gin, net
@gin.configurable
def double(n):
    return 2 * n
@gin.configurable
class Model:
    def __init__(self, width=4):
        net.load(width)
gin.parse_config_files_and_bindings(["a.gin"], {})
Model()
"""


@pytest.mark.parametrize(
    ("text", "bindings", "status"),
    [
        ("Model.width = 8  # wide", None, Status.VERIFIED),
        ("\ufeffModel:\r\n  width = 8\r\ndouble.n = [1,\r\n 2]\r\n", None, Status.VERIFIED),
        ("Model.width = 8", ["Model.width = 5"], Status.FAILED),
        ("include 'base.gin'\nWIDTH = 8", None, Status.VERIFIED),
        ("include 'base.gin'", None, Status.FAILED),
        ("Model.width = @double()\ndouble.n = 4", None, Status.VERIFIED),
        ("wide/Model.width = 8", None, Status.FAILED),
        ("Model.width = @wide/double()", None, Status.UNVERIFIED),
        ("Model.width = %A\nA = %A", None, Status.UNVERIFIED),
        ("include 'a.gin'", None, Status.UNVERIFIED),
        ("include 'absent.gin'", None, Status.UNVERIFIED),
        ("Model.width = (", None, Status.UNVERIFIED),
    ],
)
def test_gin_files_are_read(check, text, bindings, status):
    files = {"a.gin": text, "base.gin": "WIDTH = 5\nModel.width = %WIDTH"}
    assert statuses(check(files | {"use.py": GIN.format(bindings)})) == [status]


def test_a_cause_points_at_the_line_of_a_gin_file(check):
    report = check({"a.gin": "# Sizes\n\nModel.width = 5", "use.py": GIN.format(None)})
    assert any("Model.width (a.gin:3)" in each.reason for each in report.diagnostics)
