"""However its files are saved and wherever they lie, a project gives the same result."""

import codecs
from pathlib import Path
from textwrap import dedent

import pytest
from trees import write

import tflint_ckpt

FILES = {
    "model.py": """
        # The model, with a size from each kind of file.
        import configparser, json, tomllib, yaml
        import tensorflow.compat.v1 as tf

        def build(units):
            ini = configparser.ConfigParser()
            ini.read("sizes.ini")
            sizes = [
                json.load(open("sizes.json"))["units"],
                yaml.safe_load(open("sizes.yaml").read())["net"]["units"],
                tomllib.load(open("sizes.toml", "rb"))["net"]["units"],
                ini.getint("net", "units"),
            ]
            tf.get_variable("weights", [units, *sizes])
            return tf.train.Saver()
    """,
    "train.py": """
        # Trains.
        import sys
        import tensorflow.compat.v1 as tf
        from model import build

        build(int(sys.argv[1])).save(tf.Session(), "out/model")
    """,
    "predict.py": """
        import sys
        import tensorflow.compat.v1 as tf
        from model import build

        build(int(sys.argv[1])).restore(tf.Session(), "out/model")
    """,
    "README.md": """
        # Usage

        ```sh
        python train.py \\
            8
        python predict.py 9
        ```
    """,
    "requirements.txt": "# Pinned.\nnumpy\ntensorflow==1.15.5\n",
    "tflint-ckpt.toml": '# Ours.\nignore = ["CKP1"]\nexclude = ["old"]\n',
    "sizes.json": '{\n  "name": "net",\n  "units": 2\n}\n',
    "sizes.yaml": "# Sizes.\nnet:\n  name: net\n  units: 3\n",
    "sizes.toml": '# Sizes.\n[net]\nname = "net"\nunits = 4\n',
    "sizes.ini": "# Sizes.\n[net]\nname = net\nunits = 5\n",
}
SAVED_AS = {
    "plain": lambda text: text.encode(),
    "CRLF": lambda text: text.replace("\n", "\r\n").encode(),
    "CR": lambda text: text.replace("\n", "\r").encode(),
    "no last line end": lambda text: text.rstrip().encode(),
    "byte order mark": lambda text: codecs.BOM_UTF8 + text.encode(),
    "UTF-16": lambda text: text.replace("\n", "\r\n").encode("utf-16"),
    "Windows-1252": lambda text: text.replace("# ", "# Größe € ").encode("cp1252"),
    "GBK": lambda text: text.replace("# ", "# 模型 ").encode("gbk"),
    "declared": lambda text: text.replace("# ", "# coding: shift_jis 表 ", 1).encode("shift_jis"),
}


def assert_finds_the_fault(root: Path) -> None:
    report = tflint_ckpt.check(root)
    (fault,) = report.diagnostics
    assert (fault.code, Path(fault.location.path).name) == ("CKP202", "predict.py")
    assert (fault.location.line, fault.severity.value) == (5, "error")
    assert "[9,2,3,4,5]" in " ".join(fault.details)
    assert (report.target.low, report.target.high, report.files_checked) == ((1, 15), (1, 15), 3)


@pytest.mark.parametrize("form", SAVED_AS)
def test_encodings_and_line_ends(tmp_path: Path, form: str) -> None:
    files = {name: SAVED_AS[form](dedent(text).lstrip()) for name, text in FILES.items()}
    assert_finds_the_fault(write(tmp_path, files))


def test_form_feeds_do_not_count_as_lines(tmp_path: Path) -> None:
    paged = FILES["predict.py"].replace("import build\n\n", "import build  # \f\n        \f\n")
    assert_finds_the_fault(write(tmp_path, {**FILES, "predict.py": paged}))


@pytest.mark.parametrize("folder", ["my models", "modèle (copie) [1]", "模型 100%"])
def test_unusual_paths(tmp_path: Path, folder: str) -> None:
    root = write(tmp_path / folder, {f"{folder}/{name}": text for name, text in FILES.items()})
    for name in ("tflint-ckpt.toml", "requirements.txt"):
        (root / folder / name).rename(root / name)
    readme = root / folder / "README.md"
    readme.write_text(readme.read_text().replace("```sh", f"```sh\ncd '{folder}'"), "utf-8")
    assert_finds_the_fault(root)


def test_links_that_loop_or_dangle(tmp_path: Path) -> None:
    links = {"here": ".", "up": "..", "a.py": "b.py", "b.py": "a.py", "setup.py": "absent"}
    for name, target in {**links, ".gitignore": ".gitignore", "yaml": "yaml"}.items():
        (tmp_path / name).symlink_to(target)
    assert_finds_the_fault(write(tmp_path, FILES))


@pytest.mark.parametrize("marker", ["pyvenv.cfg", "conda-meta/history", "bin/activate_this.py"])
def test_an_environment_inside_the_project(tmp_path: Path, marker: str) -> None:
    broken = "import tensorflow as tf\ntf.train.Saver().restore(\n"
    installed = {f"py37/{marker}": "", "py37/bin/tool.py": broken, ".venv/bin/tool.py": broken}
    assert_finds_the_fault(write(tmp_path, {**FILES, **installed}))
