"""The script that the user's Python is given, with the path of a request as its argument."""

import importlib
import os
import sys
import types

PACKAGE = "_tflint_ckpt_probe"

if __name__ == "__main__":
    # Under a private name and off the path, no file here can shadow one of the user's.
    folder = os.path.dirname(os.path.realpath(__file__))
    sys.path[:] = [entry for entry in sys.path if os.path.realpath(entry) != folder]
    package = sys.modules[PACKAGE] = types.ModuleType(PACKAGE)
    package.__path__ = [folder]
    importlib.import_module(PACKAGE + ".program").main(sys.argv[1])
