"""Data that exists only where TensorFlow runs, and a library that reads it."""

from __future__ import annotations

import json
import pickle
from pathlib import Path

import numpy as np

TEXTS = {
    "train": "The cat sat\non the mat by the door\nA cat and a dog ran\nhome again\n",
    "test": "Birds sing at dawn\nbirds fly south in the long winter\nAt last\n",
}


def write_files() -> None:
    """Into `data/`. Each file, and each part of one, has a size of its own."""
    Path("data").mkdir(exist_ok=True)
    for offset, (name, text) in enumerate(TEXTS.items()):
        words, stem = text.split(), Path("data", name)
        stem.with_suffix(".txt").write_text(text, encoding="utf-8")
        sizes = {"units": 3 + offset, "heads": 5 + offset}
        stem.with_suffix(".json").write_text(json.dumps(sizes), encoding="utf-8")
        records = [(words, words[:4]), (words[:7], words[:2])]
        stem.with_suffix(".pkl").write_bytes(b"".join(map(pickle.dumps, records)))
        rows, columns = 6 + offset, 3 + offset
        np.save(stem.with_suffix(".npy"), np.arange(rows * columns).reshape(rows, -1) % 11)


class Vocabulary:
    def __init__(self, shortest: int = 1) -> None:
        self.shortest = shortest
        self.words: list[str] = []

    @property
    def size(self) -> int:
        return len(self.words)

    def fit(self, path: str) -> None:
        found = Path(path).read_text(encoding="utf-8").split()
        self.words = sorted({*self.words, *(each for each in found if len(each) >= self.shortest)})

    def normalize(self) -> None:
        self.words = sorted({word.lower() for word in self.words})


def prune(words: list[str]) -> None:
    del words[-2:]
