"""What a person may type, and the little that a program may."""

import shutil
from pathlib import Path

import pytest
from checkpoints.samples import FIXTURES, INDEX, LFS_POINTER

from tflint_ckpt.checkpoints import looks_like_checkpoint, open_checkpoint
from tflint_ckpt.core.errors import UsageError
from tflint_ckpt.discovery.files import DiskFiles

PREFIX = "bundle/model.ckpt-7"
DATA = f"{PREFIX}.data-00000-of-00001"
SHARDS = "v1_sharded/model.ckpt-7-?????-of-00002"


@pytest.fixture(autouse=True)
def _in_a_copy(tmp_path: Path, monkeypatch: pytest.MonkeyPatch) -> None:
    monkeypatch.chdir(shutil.copytree(FIXTURES / "tf1", tmp_path / "root"))


def opened(typed: str) -> str:
    return Path(open_checkpoint(typed).path).as_posix()


def record(*prefixes: str) -> None:
    lines = [f'all_model_checkpoint_paths: "{prefix}"\n' for prefix in prefixes]
    Path("bundle/checkpoint").write_text(
        f'model_checkpoint_path: "{prefixes[-1]}"\n' + "".join(lines)
    )


@pytest.mark.parametrize(
    ("typed", "meant"),
    [
        (PREFIX, PREFIX),
        (f"{PREFIX}.index", PREFIX),
        (DATA, PREFIX),
        ("bundle", PREFIX),
        ("bundle/", PREFIX),
        ("bundle/checkpoint", PREFIX),
        ("bundle/model.ckpt", PREFIX),
        ("v1/model.ckpt", "v1/model.ckpt-7"),
        (SHARDS, SHARDS),
        ("v1_sharded", SHARDS),
        ("v1_sharded/model.ckpt-7", SHARDS),
        ("v1_sharded/model.ckpt-7-00001-of-00002", SHARDS),
    ],
)
def test_any_part_of_a_checkpoint_names_it(typed: str, meant: str) -> None:
    assert looks_like_checkpoint(typed)
    assert opened(typed) == meant


@pytest.mark.parametrize("name", ["model.ckpt-9", "/far/model.ckpt-7", r"D:\\a b\\model.ckpt-7"])
def test_a_stale_or_foreign_state_file_resolves_with_a_note(name: str) -> None:
    record(name)
    assert opened("bundle") == PREFIX
    assert "which is not there" in open_checkpoint("bundle").notes[0]


def test_a_broken_state_file_resolves_with_a_note() -> None:
    Path("bundle/checkpoint").write_bytes(LFS_POINTER)
    assert opened("bundle") == PREFIX
    assert "LFS" in open_checkpoint("bundle").notes[0]


def test_the_state_file_decides_and_then_the_highest_step() -> None:
    shutil.copy(INDEX, "bundle/model.ckpt-10.index")
    assert opened("bundle") == PREFIX
    record("model.ckpt-7", "model.ckpt-11")
    assert opened("bundle") == PREFIX
    Path("bundle/checkpoint").unlink()
    assert opened("bundle") == "bundle/model.ckpt-10"


def test_unrelated_checkpoints_are_not_chosen_between() -> None:
    Path("bundle/checkpoint").unlink()
    shutil.copy(INDEX, "bundle/best.index")
    with pytest.raises(UsageError, match=r"several checkpoints.*best.*model\.ckpt-7"):
        open_checkpoint("bundle")


@pytest.mark.parametrize(("content", "cause"), [(LFS_POINTER, "LFS"), (b"\1\2", "2 of 88 bytes")])
def test_a_bad_shard_is_a_note_unless_it_was_typed(content: bytes, cause: str) -> None:
    Path(DATA).write_bytes(content)
    assert cause in open_checkpoint(PREFIX).notes[0]
    with pytest.raises(UsageError, match=cause):
        open_checkpoint(DATA)


def test_an_index_without_data_lists() -> None:
    Path(DATA).unlink()
    checkpoint = open_checkpoint(PREFIX)
    assert len(checkpoint.inventory.variables) == 4
    assert "missing" in checkpoint.notes[0]


@pytest.mark.parametrize(
    ("removed", "typed", "cause"),
    [
        (f"{PREFIX}.index", DATA, "missing .*index"),
        (f"{PREFIX}.index", PREFIX, "index is missing"),
        ("v1/model.ckpt-7", "v1", "no checkpoint lies beside it"),
        ("v1_sharded/model.ckpt-7-00000-of-00002", "v1_sharded", "1 of 2 shards"),
        (DATA, "bundle/model.ckpt-8", r"does not exist; did you mean .*ckpt-7\?"),
        (DATA, ".", "holds no checkpoint"),
    ],
)
def test_what_is_missing_is_named(removed: str, typed: str, cause: str) -> None:
    Path(removed).unlink()
    assert looks_like_checkpoint(typed)
    with pytest.raises(UsageError, match=cause):
        open_checkpoint(typed)


@pytest.mark.parametrize(
    "source", ["train.py", "train", "absent.py", f"train.py --from {PREFIX}", "-m a.ckpt", "a.lock"]
)
def test_a_run_or_a_lock_is_no_checkpoint(source: str) -> None:
    Path("train.py").touch()
    Path("train").write_text("#!/usr/bin/env python\n")
    assert not looks_like_checkpoint(source)


@pytest.mark.parametrize("prefix", [PREFIX, f"{PREFIX}.meta", "v1/model.ckpt-7", SHARDS])
def test_a_program_s_exact_prefix_is_read_once(prefix: str) -> None:
    files = DiskFiles(Path.cwd())
    checkpoint = files.checkpoint(prefix)
    assert checkpoint is not None
    assert checkpoint.path == prefix
    assert files.checkpoint(prefix) is checkpoint


@pytest.mark.parametrize(
    "prefix",
    [
        f"{PREFIX}.index",
        DATA,
        "bundle",
        "bundle/checkpoint",
        "bundle/model.ckpt",
        "v1_sharded/model.ckpt-7",
        "a\0*/b*",
    ],
)
def test_a_program_gets_no_leniency(prefix: str) -> None:
    assert DiskFiles(Path.cwd()).checkpoint(prefix) is None


def test_a_program_s_checkpoint_may_lie_outside_the_root() -> None:
    files = DiskFiles(Path.cwd() / "v1")
    assert files.newest_checkpoint("../bundle") == f"../{PREFIX}"
    assert files.checkpoint(f"../{PREFIX}") is not None


def test_the_newest_checkpoint_is_only_the_one_named() -> None:
    files = DiskFiles(Path.cwd())
    record("/far/model.ckpt-7")
    assert files.newest_checkpoint("bundle") == PREFIX
    record("model.ckpt-7", "model.ckpt-9")
    assert files.newest_checkpoint("bundle") is None
    assert files.newest_checkpoint(".") is None
