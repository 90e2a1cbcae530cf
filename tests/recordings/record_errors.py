"""Record what this TensorFlow prints for each program of errors/programs.txt that fails."""

import json
import os
import re
import tempfile
import traceback
from pathlib import Path

FOLDER = Path(__file__).resolve().parent / "errors"


def programs():
    """Each title's source, which begins with the part that they share."""
    shared, *parts = re.split(r"^## (.*)\n", (FOLDER / "programs.txt").read_text(), flags=re.M)
    return {parts[i]: shared + parts[i + 1] for i in range(0, len(parts), 2)}


def log_of(source):
    Path("main.py").write_text(source)
    try:
        exec(compile(source, "main.py", "exec"), {"__name__": "__main__"})
    except Exception as error:
        lines = traceback.format_exception(type(error), error, error.__traceback__.tb_next)
        log = re.sub(
            r'File "[^"]*/(site-packages|lib/python[\d.]+)/', r'File "/\1/', "".join(lines)
        )
        return log.replace(os.getcwd(), ".").replace(tempfile.gettempdir(), "/temporary")
    return None


def main():
    import tensorflow as tf

    logs = {}
    for title, source in programs().items():
        tf.keras.backend.clear_session()
        with tempfile.TemporaryDirectory() as folder:
            os.chdir(folder)
            logs[title] = log_of(source)
            os.chdir(FOLDER)
    failed = {title: log.splitlines() for title, log in logs.items() if log}
    (FOLDER / f"{tf.__version__}.json").write_text(json.dumps(failed, indent=1) + "\n")


if __name__ == "__main__":
    main()
