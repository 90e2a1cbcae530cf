"""How a project's files differ from those of a git revision."""

import hashlib
import os
import posixpath
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path, PurePosixPath

from tflint_ckpt.cache import observed
from tflint_ckpt.core.errors import UsageError
from tflint_ckpt.core.files import Files
from tflint_ckpt.core.roots import REPOSITORY, SETTINGS_FILES
from tflint_ckpt.core.text import below
from tflint_ckpt.discovery.files import is_within, join, relative_path, size_limit
from tflint_ckpt.discovery.moves import moves
from tflint_ckpt.discovery.repository import LINK, SUBMODULE, Repository, TreeEntry
from tflint_ckpt.discovery.requirements import requirement_files
from tflint_ckpt.discovery.shell.snippets import reader_for
from tflint_ckpt.discovery.sources import is_source
from tflint_ckpt.lock.entries import LOCK_FILE

_MEDIA = frozenset(
    {"avi", "bmp", "flac", "gif", "jpeg", "jpg", "mp3", "mp4", "ogg", "pdf", "png", "svg", "wav"}
    | {"gz", "h5", "hdf5", "keras", "onnx", "pb", "tar", "tflite", "tfrecord", "tfrecords", "zip"}
)
"""Their contents are never read as a program's input, and they may be most of a repository."""
_LFS_POINTER = b"version https://git-lfs."
_LINK_DEPTH = 4


@dataclass(frozen=True)
class Revision:
    """Its paths are spelled as a run does: from the root, or absolute outside it."""

    name: str
    """As it was typed."""
    commit: str
    changed: Mapping[str, bytes | None]
    """The old content of each file that differs from today's. None if it did not exist."""
    moved: Mapping[str, str]
    """Today's path of each source file that has moved, by its old one."""

    def after_edit(self, before: Files, after: Files, paths: Sequence[str]) -> "Revision":
        """The same revision, once today's content of `paths` is that in `after`."""
        changed = {path: before.read(path) for path in paths} | dict(self.changed)
        for path in paths:
            if _is_same(changed[path], after.read(path)):
                del changed[path]
        return replace(self, changed=changed, moved=moves(changed, after))


def open_revision(
    name: str, files: Files, paths: Sequence[str], folders: Sequence[str] = ()
) -> Revision:
    """`paths` are the project's files, and `folders` those outside its root that it may read."""
    root = Path(files.root)
    repository = Repository.holding(root)
    commit = repository.commit(name)
    inside = relative_path(root, repository.top)
    bounds = {relative_path(root / folder, repository.top) for folder in (".", *folders)}

    def spelled(path: str) -> str | None:
        if is_within(path, inside):
            return path if inside == "." else path.removeprefix(f"{inside}/")
        is_readable = any(is_within(path, folder) for folder in bounds)
        return (repository.top / path).as_posix() if is_readable else None

    changed = _changes(repository, commit, files, paths, spelled)
    return Revision(name, commit, changed, moves(changed, files))


def revision_of_lock(files: Files, paths: Sequence[str]) -> Revision | None:
    """The commit that last wrote the lock, or HEAD for a lock that is not committed as it is."""
    last = observed.git(files.root, "rev-list", "--max-count=1", "HEAD", "--", LOCK_FILE)
    if last is None:
        return None
    with suppress(UsageError):
        revision = open_revision(last.decode().strip() or "HEAD", files, paths)
        is_rewritten = last and LOCK_FILE in revision.changed
        return open_revision("HEAD", files, paths) if is_rewritten else revision
    return None


def _changes(
    repository: Repository,
    commit: str,
    files: Files,
    paths: Sequence[str],
    spelled: Callable[[str], str | None],
) -> dict[str, bytes | None]:
    tree, tracked = dict(_tree(repository, commit)), repository.tracked()
    old = {path: e for at, e in _through_links(tree, commit).items() if (path := spelled(at))}
    index = {path: is_sparse for at, is_sparse in tracked.items() if (path := spelled(at))}
    new = {*index, *_code_among(paths, files, sorted(old))} - old.keys()
    differing = {
        path: entry
        for path, entry in old.items()
        if entry.mode not in (LINK, SUBMODULE) and not _is_media(path)
        if (_differs(files.read(path), entry) if files.is_file(path) else not index.get(path))
    }
    changed: dict[str, bytes | None] = {
        path: data
        for path, data in _contents(differing, commit).items()
        if not data.startswith(_LFS_POINTER) and not _is_same(data, files.read(path))
    }
    added = (path for path in new if not _is_media(path))
    return dict(sorted((changed | dict.fromkeys(filter(files.is_file, added))).items()))


def _code_among(paths: Sequence[str], files: Files, old: Sequence[str]) -> Iterator[str]:
    """What counts as added before git is told of it. Both sides see data, and other clones."""
    folders = {str(folder) for path in paths for folder in PurePosixPath(path).parents[:-1]}
    clones = [f for f in folders if not below(old, f) and REPOSITORY in files.listing(f)]
    code = (path for path in paths if is_source(path) or reader_for(path))
    yield from (path for path in code if not any(is_within(path, clone) for clone in clones))
    yield from (*SETTINGS_FILES, *requirement_files(paths))


def _is_media(path: str) -> bool:
    return path.rpartition(".")[2].lower() in _MEDIA


def _tree(repository: Repository, commit: str) -> Iterator[tuple[str, TreeEntry]]:
    """With the files of each submodule that is checked out."""
    for path, entry in repository.tree(commit).items():
        if entry.mode == SUBMODULE and observed.exists(repository.top / path / REPOSITORY):
            inner = _tree(Repository(repository.top / path), entry.hash)
            yield from ((f"{path}/{name}", each) for name, each in inner)
        else:
            yield path, entry


def _through_links(tree: Mapping[str, TreeEntry], commit: str) -> dict[str, TreeEntry]:
    """Each file also under the names that the revision's links give it."""
    links = _contents({path: e for path, e in tree.items() if e.mode == LINK}, commit)
    targets = {path: join(posixpath.dirname(path), os.fsdecode(to)) for path, to in links.items()}
    found = dict(tree)
    for _ in range(_LINK_DEPTH if targets else 0):
        paths = sorted(found)
        for link, target in targets.items():
            if target in found:
                found[link] = found[target]
            elif not is_within(link, target):
                found |= {link + p.removeprefix(target): found[p] for p in below(paths, target)}
    return found


def _contents(entries: Mapping[str, TreeEntry], commit: str) -> dict[str, bytes]:
    """Of those that are small enough to be read."""
    blobs: dict[str, bytes] = {}
    for repository in {entry.repository for entry in entries.values()}:
        hashes = {entry.hash for entry in entries.values() if entry.repository == repository}
        blobs |= repository.blobs(hashes, commit, max(map(size_limit, entries)))
    return {path: blobs[entry.hash] for path, entry in entries.items() if entry.hash in blobs}


def _differs(data: bytes | None, entry: TreeEntry) -> bool:
    """A file that cannot be read today is taken to be as it was."""
    if data is None:
        return False
    algorithm = "sha1" if len(entry.hash) == 40 else "sha256"
    blobs = (b"blob %d\0%b" % (len(each), each) for each in (data, _with_lf(data)))
    hashes = (hashlib.new(algorithm, blob, usedforsecurity=False).hexdigest() for blob in blobs)
    return entry.hash not in hashes


def _is_same(old: bytes | None, new: bytes | None) -> bool:
    return (old and _with_lf(old)) == (new and _with_lf(new))


def _with_lf(data: bytes) -> bytes:
    return data.replace(b"\r\n", b"\n")
