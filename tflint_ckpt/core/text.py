"""Text, which may be only partly known, such as a path that holds a step number."""

import re
from bisect import bisect_left
from collections.abc import Sequence

HOLE = "\ufffc"
"""Stands for any run of characters."""
PIECE = re.compile(r"""[^\s,;=:"'(){}\[\]]+""")
"""A name or value in a text that holds several, as `units=8,cell=gru` or JSON does."""

# A normalized path has one slash after the scheme, and a password may hold slashes.
_USER = re.compile(r"(\w\w://?)([^\s/:@]*:(?!\d+/)\S*|[^\s/]+)(?=@)")
_TAIL = re.compile(
    r"(\w\w:/[^\s?#`'\"]*[?#]"
    # A file that is named after a URL keeps its query.
    r"|[^\s(\[,]\?(?=[\w.%-]+=|[\w%-]{8}))"
    r"([^\s`'\"]*[^\s`'\",;:.)])"
)


def decode_text(data: bytes) -> str:
    """A text file as people save it. PowerShell's `>` writes UTF-16."""
    import webencodings

    return str(webencodings.decode(data, "utf-8")[0])


def may_equal(a: str, b: str) -> bool:
    """Whether the holes of the two texts can be filled so that they are equal."""
    if HOLE in a and HOLE in b:
        (a_head, *_, a_tail), (b_head, *_, b_tail) = a.split(HOLE), b.split(HOLE)
        heads = a_head.startswith(b_head) or b_head.startswith(a_head)
        return heads and (a_tail.endswith(b_tail) or b_tail.endswith(a_tail))
    if HOLE in b:
        a, b = b, a
    if HOLE not in a:
        return a == b
    return re.fullmatch(".*".join(map(re.escape, a.split(HOLE))), b, re.DOTALL) is not None


def may_hold(path: str, file: str) -> bool:
    """Whether a path may be the file, or a folder above it."""
    parts, others = path.split("/"), file.split("/")
    if path == ".":
        return others[0] not in ("", "..")
    return len(parts) <= len(others) and all(map(may_equal, parts, others))


def below(paths: Sequence[str], folder: str) -> Sequence[str]:
    """Those of some sorted paths that lie below a folder."""
    # `0` is the character after `/`.
    return paths[bisect_left(paths, f"{folder}/") : bisect_left(paths, f"{folder}0")]


def without_credentials(text: str, *, keep_width: bool = False) -> str:
    """`text` with `*` for the user, the password, the query and the fragment of each URL in it."""
    for secret in (_USER, _TAIL):
        text = secret.sub(lambda found: found[1] + "*" * (len(found[2]) if keep_width else 1), text)
    return text


def flag_name(word: str) -> str:
    """A word of a command without its value; `HOLE` if it is all value."""
    name = word.partition("=")[0]
    return name if re.fullmatch(r"--[a-z][\w.-]*|-[a-zA-Z]", name) else HOLE


def has_conflict(data: bytes) -> bool:
    """Whether a file holds the markers of an unfinished merge."""
    return re.search(rb"(?m)^(?:<{7}|>{7})(?: |\r?$)", data) is not None


def display(text: str) -> str:
    return text.replace(HOLE, "*")


def same_checkpoint(a: str, b: str) -> bool:
    """Whether two prefixes lie in the same known folder, and may have the same name there."""
    (a_folder, _, a_name), (b_folder, _, b_name) = a.rpartition("/"), b.rpartition("/")
    if HOLE in a_folder or a.startswith(HOLE) or b.startswith(HOLE):
        return False
    return a_folder == b_folder and may_equal(a_name, b_name)


def same_file(a: str, b: str) -> bool:
    """Whether two paths have the same known file name, in folders that may be the same."""
    name = a.rpartition("/")[2]
    return HOLE not in name and name == b.rpartition("/")[2] and may_equal(a, b)


def common_text(a: str, b: str) -> str:
    """A text that stands for both."""
    if a == b:
        return a
    if HOLE in (a, b):
        return HOLE
    head = _common_start(a, b)
    tail = _common_start(a[len(head) :][::-1], b[len(head) :][::-1])
    return head + HOLE + tail[::-1]


def _common_start(a: str, b: str) -> str:
    for index, (ours, theirs) in enumerate(zip(a, b, strict=False)):
        if ours != theirs or ours == HOLE:
            return a[:index]
    return a[: len(b)]
