"""Files of format version 1, which every later release must read. Never edit the fixtures."""

import shutil
from pathlib import Path

import pytest
from trees import write

import tflint_ckpt
from tflint_ckpt.lock.file import parse_lock, render_lock
from tflint_ckpt.repair.keymap import read_maps

VERSION_1 = Path(__file__).with_name("fixtures") / "version1"
LOCK = VERSION_1 / "tflint-ckpt.lock"
TRAIN = """
    import argparse, os, sys
    import tensorflow as tf
    parser = argparse.ArgumentParser()
    parser.add_argument("--sizes", type=int, nargs="+", default=[1])
    parser.add_argument("--gate", action="store_true")
    args = parser.parse_args()
    tf.get_variable("sized", [*args.sizes, int(os.environ.get("DEPTH", 1))])
    if args.gate:
        tf.get_variable("gate", [])
    parts = [%s]
    tf.train.Saver().save(tf.Session(), "out/model", global_step=1)
"""
ZEROS, ONES = "tf.Variable(tf.zeros([4]))", "tf.Variable(tf.ones([4]))"


def test_a_lock_opens_whole():
    entries = parse_lock(LOCK.read_bytes())
    assert [(each.basis.value, each.matching.value) for each in entries] == [
        ("run", "order"),
        ("run", "object"),
        ("command", "name"),
        ("file", "path"),
    ]
    assert render_lock(entries).decode() == LOCK.read_text(encoding="utf-8")


def test_a_lock_of_version_2_opens_whole():
    lock = VERSION_1.with_name("version2") / LOCK.name
    (entry,) = entries = parse_lock(lock.read_bytes())
    assert entry.basis.value == "guard" and entry.unknowns.sizes and entry.unknowns.calls
    assert render_lock(entries).decode() == lock.read_text(encoding="utf-8")


@pytest.mark.parametrize(("order", "causes"), [((ZEROS, ONES), []), ((ONES, ZEROS), ["swapped"])])
def test_its_settings_and_digests_keep_their_meaning(order, causes):
    write(Path(), {"train.py": TRAIN % ", ".join(order)})
    shutil.copy(LOCK, ".")
    found = tflint_ckpt.check(".", select=["CKP301", "CKP003"]).diagnostics
    assert [d.cause and d.cause.value for d in found if "of train.py" in d.message] == causes


def test_a_key_map_opens_whole(caplog):
    assert read_maps(VERSION_1 / "tflint-ckpt.map.json") == [
        {"Variable": "w", "Variable/Adam": "w/Adam"},
        {"Variable": "critic"},
    ]
    assert "check the old keys" in caplog.text
