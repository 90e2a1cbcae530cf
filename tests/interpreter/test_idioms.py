"""Short programs in the idioms of model and config code, with CPython as the judge.

Blank lines separate the programs in `idioms/`, and each starts with the imports below.
"""

import os
from pathlib import Path
from unittest import mock

import pytest
from snippets import interpret, native_result

from tflint_ckpt.interpreter.containers import Sequence
from tflint_ckpt.interpreter.signals import NotKnown

# Some programs do on purpose what Python or numpy warns of.
pytestmark = pytest.mark.filterwarnings("ignore")

IMPORTS = """
import argparse, collections, contextlib, copy, dataclasses, enum, functools, itertools, json
import math, operator, os, pathlib, re, string, sys, types, typing
import numpy as np
"""


def programs(name):
    text = (Path(__file__).with_name("idioms") / name).read_text("utf-8")
    return [pytest.param(IMPORTS + each, id=each[:60]) for each in text.split("\n\n")]


def expected(source):
    with mock.patch.dict(os.environ):
        return native_result(source)


def contradicts(value, real):
    try:
        return value.plain() != real
    except NotKnown:
        if not isinstance(value, Sequence):
            return False
        items, rest, _ = value.content
        is_other_length = len(items) > len(real) or (rest is None and len(items) < len(real))
        return is_other_length or any(map(contradicts, items, real))


@pytest.mark.parametrize("source", programs("known.txt"))
def test_the_result_is_cpythons(source):
    assert interpret(source).result.plain() == expected(source)


@pytest.mark.parametrize("source", programs("partly_known.txt"))
def test_what_is_known_of_the_result_is_cpythons(source):
    assert not contradicts(interpret(source).result, expected(source))
