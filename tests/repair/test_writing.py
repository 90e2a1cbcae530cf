"""Each format is written whole or not at all, in the memory of one tensor."""

import errno
import os
import shutil
import signal
import tracemalloc
from pathlib import Path

import h5py
import numpy as np
import pytest
from checkpoints.samples import FIXTURES

from tflint_ckpt.checkpoints import arrays, open_checkpoint
from tflint_ckpt.checkpoints.values import open_values, read_documents
from tflint_ckpt.core.checkpoint import Checkpoint, Format
from tflint_ckpt.core.errors import UsageError
from tflint_ckpt.core.inventory import Inventory, Variable
from tflint_ckpt.core.outline import HeldWeight, Outline
from tflint_ckpt.core.shape import shape_of
from tflint_ckpt.repair.remap.output import output_path
from tflint_ckpt.repair.remap.plan import Copy
from tflint_ckpt.repair.remap.writing import tensors_of, write

OUTPUTS = {
    Format.BUNDLE: Path("new/m"),
    Format.KERAS_WEIGHTS: Path("new/m.weights.h5"),
    Format.KERAS_H5: Path("new/m.h5"),
    Format.KERAS_ARCHIVE: Path("new/m.keras"),
}
VALUE = "/.ATTRIBUTES/VARIABLE_VALUE"
ONE = [("a/w", np.ones(2))]
each_format = pytest.mark.parametrize("format", OUTPUTS)


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def holding(*variables):
    return Outline(weights=tuple(map(HeldWeight, variables)))


@each_format
def test_values_come_back(format, monkeypatch):
    numbers = np.arange(24).reshape(2, 3, 4)
    tensors = {
        **{f"a/{n}": numbers.astype(arrays.numpy_dtype(n)).T for n in ("bfloat16", "int8", "bool")},
        "b/scalar": np.float64(0.1),
        "b/empty": np.zeros([0, 2], "float16"),
        "b/words": np.array([[b"", b"\xc3\xa9" * 99]], object),
        "b/word": np.array(b"one", object),
    }
    with monkeypatch.context() as patch:
        patch.setattr(arrays, "SLAB_BYTES", 8)
        write(OUTPUTS[format], format, Outline(), tensors.items(), {"assets/a": b"text"})
    written = open_checkpoint(OUTPUTS[format])
    assert written.format is format
    with open_values(written) as read:
        for key, array in tensors.items():
            is_widened = (format, key) == (Format.KERAS_H5, "a/bfloat16")
            assert np.array_equal(found := read(key), array)
            assert found.dtype == ("float32" if is_widened else array.dtype)
    assert read_documents(written) == ({"assets/a": b"text"} if "keras" in written.path else {})


def test_an_asset_is_its_lines():
    words = np.array([b"", b"[UNK]", b"a"], object)
    write(Path("m.keras"), Format.KERAS_ARCHIVE, Outline(), [("assets/v.txt", words)])
    written = Checkpoint("m.keras", Format.KERAS_ARCHIVE, Inventory())
    assert read_documents(written) == {"assets/v.txt": b"\n[UNK]\na"}
    with open_values(written) as read:
        assert np.array_equal(read("assets/v.txt"), words)


def test_a_bundle_s_data_is_what_tensorflow_wrote():
    old = open_checkpoint(FIXTURES / "tf1/trained")
    with open_values(old) as read:
        write(Path("m"), old.format, Outline(), ((k, read(k)) for k in old.inventory.by_key))
    shards = (Path(f"{prefix}.data-00000-of-00001").read_bytes() for prefix in ("m", old.path))
    assert len(set(shards)) == 1


def test_an_object_graph_has_aliases_and_slots():
    slot = "/.OPTIMIZER_SLOT/opt/m" + VALUE
    aliases = {"a..b" + VALUE: ("list/0" + VALUE,), "a..b" + slot: ("list/0" + slot,)}
    outline = holding(*(Variable(key, None, None, aliases=each) for key, each in aliases.items()))
    write(Path("m"), Format.OBJECT_GRAPH, outline, [(key, np.ones(2)) for key in aliases][::-1])
    assert {v.key: v.aliases for v in open_checkpoint("m").inventory.variables} == aliases


def test_layers_without_weights_have_their_groups():
    layer = Outline(place="layers/dropout", kind="Dropout", name="drop")
    write(Path("m.weights.h5"), Format.KERAS_WEIGHTS, Outline(kind="Model", children=(layer,)), [])
    with h5py.File("m.weights.h5") as file:
        assert (len(file["vars"]), file["layers/dropout/vars"].attrs["name"]) == (0, "drop")


def test_an_h5_file_keeps_the_order_of_its_tensors():
    keys = ["z/b:0", "z/a:0", *(f"{'long' * 500}{n}/w:0" for n in range(40, 0, -1))]
    write(Path("m.h5"), Format.KERAS_H5, Outline(), [(key, np.ones(1)) for key in keys])
    assert list(open_checkpoint("m.h5").inventory.by_key) == keys


@pytest.mark.parametrize("format", [Format.BUNDLE, Format.KERAS_ARCHIVE])
def test_one_tensor_is_in_memory_at_a_time(format, monkeypatch):
    monkeypatch.setattr(arrays, "SLAB_BYTES", 2**16)
    big, keys = np.arange(2**20, dtype="float32").reshape(2**9, 2**11), ["a/0", "a/1", "a/2"]
    write(Path("old"), Format.BUNDLE, Outline(), [(key, big) for key in keys])
    old = open_checkpoint("old")
    copies = [Copy(v.key, "float64", (v,), np.transpose) for v in old.inventory.variables]
    outline = holding(*(copy.variable for copy in copies))
    tracemalloc.start()
    try:
        with open_values(old) as read:
            write(OUTPUTS[format], format, outline, tensors_of(copies, read))
        assert tracemalloc.get_traced_memory()[1] < 1.5 * big.nbytes
    finally:
        tracemalloc.stop()
    written = max(Path("new").iterdir(), key=os.path.getsize).read_bytes()
    assert big.T.astype("float64").tobytes() in written


@pytest.mark.parametrize(
    ("shape", "dtype", "value", "message"),
    [
        ([], "int32", 2**40, "int32 cannot hold the value of w"),
        ([], "float32", 2**24 + 1, "float32 cannot hold"),
        ([], "int64", 0.5, "int64 cannot hold"),
        ([], "uint64", -1, "uint64 cannot hold"),
        ([], "float16", 1e9, "float16 cannot hold"),
        ([], "float32", b"1", "float32 cannot hold"),
        ([1, 2], "int64", [[1], [2]], r"w has the shape \[1,2\], and its value \[2,1\]"),
    ],
)
def test_a_value_that_does_not_fit(shape, dtype, value, message):
    outline = holding(Variable("w", shape_of(shape), dtype))
    with pytest.raises(UsageError, match=f"nothing was written: {message}"):
        write(Path("new/m"), Format.BUNDLE, outline, [("w", np.array(value))])
    assert not os.listdir()


@each_format
@pytest.mark.parametrize("limit", [50, 5000, 9000])
def test_a_full_disk_leaves_nothing(format, limit):
    resource = pytest.importorskip("resource")
    assert signal.getsignal(signal.SIGXFSZ) is signal.SIG_IGN
    before = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (limit, before[1]))
    try:
        with pytest.raises(UsageError, match=f"cannot write .*{os.strerror(errno.EFBIG)}"):
            write(OUTPUTS[format], format, Outline(), ((f"a/{n}", np.ones(50)) for n in range(30)))
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, before)
    assert not os.listdir()


def test_a_full_disk_under_another_of_h5py_s_errors(monkeypatch):
    def create_dataset(*_):
        raise ValueError(f"Unable to create group (file write failed: errno = {errno.ENOSPC}, ...)")

    monkeypatch.setattr(h5py.Group, "create_dataset", create_dataset)
    with pytest.raises(UsageError, match=os.strerror(errno.ENOSPC)):
        write(Path("m.h5"), Format.KERAS_H5, Outline(), ONE)


@pytest.mark.parametrize(
    ("format", "name"), [(Format.BUNDLE, "m.index"), (Format.KERAS_H5, "m.h5")]
)
def test_an_output_that_appears_meanwhile_is_kept(format, name):
    def tensors():
        yield from ONE
        Path("new", name).write_text("theirs")

    with pytest.raises(UsageError, match="never overwrites"):
        write(OUTPUTS[format], format, Outline(), tensors())
    assert [path.read_text() for path in Path("new").iterdir()] == ["theirs"]


def test_only_an_empty_folder_gets_a_state_file():
    write(Path("new/first"), Format.BUNDLE, Outline(), ONE)
    write(Path("new/second"), Format.BUNDLE, Outline(), ONE)
    assert Path(open_checkpoint("new").path) == Path("new/first")


@pytest.mark.parametrize(
    ("source", "format", "name"),
    [
        ("old/m.ckpt-7-?????-of-00002", Format.BUNDLE, "m.ckpt-7"),
        ("old/m.ckpt-7", Format.KERAS_WEIGHTS, "m.ckpt-7.weights.h5"),
        ("m.weights.h5", Format.OBJECT_GRAPH, "m"),
        ("m.h5", Format.KERAS_ARCHIVE, "m.keras"),
        (FIXTURES / "tf2/saved_model/variables/variables", Format.KERAS_H5, "saved_model.h5"),
    ],
)
def test_in_a_folder_the_checkpoint_keeps_its_name(source, format, name):
    assert output_path("new/", str(source), format) == Path("new", name)


@pytest.mark.parametrize(
    ("typed", "format", "message"),
    [
        ("m.h5", Format.KERAS_WEIGHTS, r"must end in \.weights\.h5, as in m\.weights\.h5"),
        ("m.weights.h5", Format.KERAS_H5, r"must end in \.h5"),
        ("m", Format.KERAS_ARCHIVE, r"must end in \.keras"),
        ("m.keras", Format.OBJECT_GRAPH, "must be a prefix"),
        ("dangling.h5", Format.KERAS_H5, "never overwrites"),
        ("link/variables", Format.OBJECT_GRAPH, "never overwrites"),
        ("link/m.keras", Format.KERAS_ARCHIVE, "within the SavedModel"),
    ],
)
def test_an_output_that_is_refused(typed, format, message):
    shutil.copytree(FIXTURES / "tf2/saved_model", "model")
    os.symlink("model/variables", "link")
    os.symlink("absent", "dangling.h5")
    with pytest.raises(UsageError, match=message):
        output_path(typed, "model/variables/variables", format)
