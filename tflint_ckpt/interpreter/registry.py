"""Tables from the resolved name of a library object to its model."""

from __future__ import annotations

import importlib
import sys
from collections.abc import Callable, Hashable, Mapping
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, TypeVar

from tflint_ckpt.core.origin import Source
from tflint_ckpt.interpreter.containers import lift
from tflint_ckpt.interpreter.functions import Bound
from tflint_ckpt.interpreter.native import Builtin, NativeClass
from tflint_ckpt.interpreter.signature import M, ignoring
from tflint_ckpt.interpreter.values import Args, Const, Kwargs, Unknown, Value

if TYPE_CHECKING:
    from tflint_ckpt.interpreter.runtime import Runtime

Provider = Callable[["Runtime"], object]
Fallback = Callable[["Runtime", str, Args, Kwargs], Value]
_P = TypeVar("_P", bound=Provider)
_F = TypeVar("_F", bound=Fallback)
_C = TypeVar("_C", bound=Callable[[], Value])

INERT = frozenset(sys.stdlib_module_names).union(
    """
    absl addict albumentations ale_python_interface attrdict bs4 click colorama comet_ml cPickle
    ConfigParser cStringIO cv2 dask dateutil dill dlib docopt easydict editdistance flask future
    gensim gym gymnasium h5py imageio imgaug IPython jieba joblib Levenshtein librosa lmdb loguru
    lxml matplotlib mlflow moviepy mpl_toolkits munch networkx nibabel nltk numba numpy packaging
    pandas past PIL plotly progress progressbar psutil pycocotools pydicom pydub pygame pylab
    pytest Queue regex requests rich ruamel scipy seaborn sentencepiece setuptools shapely
    SimpleITK six skimage sklearn skvideo soundfile spacy StringIO svgwrite tabulate tensorboardX
    termcolor toml tomli tomli_w tomllib torch torchvision tqdm typing_extensions urllib2 wandb yaml
    boto3 chardet coloredlogs emoji faiss falcon fasttext ftfy GPUtil humanize inflect lws MeCab
    mido mpi4py msgpack music21 nose open3d openpyxl plyfile pretty_midi prettytable pyaudio pyglet
    pymongo pypinyin python_speech_features pytz pyworld rdkit redis resampy sacrebleu setproctitle
    sounddevice statsmodels sympy texttable trimesh unidecode visdom werkzeug wget xlrd
    annotated_types google ml_collections tensorflow_datasets yacs
    """.split()  # noqa: SIM905
)
"""Packages that never create a TensorFlow variable, so that calling into them leaves no gap."""


@dataclass
class Models:
    """The models of one file, which exposes them as `models`. Names are relative to `prefix`."""

    prefix: str = ""
    values: dict[str, Value | Provider] = field(default_factory=dict)
    aliases: dict[str, str] = field(default_factory=dict)
    fallbacks: dict[str, Fallback] = field(default_factory=dict)

    def _full(self, name: str) -> str:
        return ".".join(filter(None, (self.prefix, name)))

    def define(self, value: object, *names: str) -> None:
        """Add a constant, which all runs share and so must be immutable."""
        self.values.update(dict.fromkeys(map(self._full, names), lift(value)))

    def function(self, *names: str, ignores: str = "") -> Callable[[M], M]:
        """Add a function under its own name, or under the given ones.

        `builtins.list.append` and the like are the methods of the values of that type.
        """

        def register(model: M) -> M:
            spellings = names or (model.__name__,)
            self.define(Builtin(self._full(spellings[0]), ignoring(ignores)(model)), *spellings)
            return model

        return register

    def cls(self, *names: str) -> Callable[[_C], _C]:
        """Add a class. The first name is the one that belongs in its instances' `types`."""

        def register(make: _C) -> _C:
            self.define(NativeClass(self._full(names[0]), make), *names)
            return make

        return register

    def provider(self, *names: str) -> Callable[[_P], _P]:
        """Add a value that depends on the run, such as `sys.argv`."""

        def register(provide: _P) -> _P:
            self.values.update(dict.fromkeys(map(self._full, names), provide))
            return provide

        return register

    def fallback(self, *names: str) -> Callable[[_F], _F]:
        """Handle the calls of whatever has no model below the given modules."""

        def register(handle: _F) -> _F:
            self.fallbacks.update(dict.fromkeys(map(self._full, names or ("",)), handle))
            return handle

        return register

    def alias(self, target: str, *names: str) -> None:
        """Make each of the full `names` resolve to `target`, with everything below it."""
        self.aliases.update(dict.fromkeys(names, target))


class Library:
    """All models. `index` names the files for each top-level package, which load on demand."""

    def __init__(self, index: Mapping[str, tuple[str, ...]]) -> None:
        self._pending = dict(index)
        self._packages = frozenset(index)
        self._all = Models()

    def _load(self, name: str) -> None:
        for module in self._pending.pop(name.partition(".")[0], ()):
            models: Models = importlib.import_module(module).models
            self._all.values |= models.values
            self._all.aliases |= models.aliases
            self._all.fallbacks |= models.fallbacks

    def models(self, name: str) -> bool:
        """Whether the package of `name` has models."""
        return name.partition(".")[0] in self._packages

    def canonical(self, name: str) -> str:
        self._load(name)
        while name in self._all.aliases:
            name = self._all.aliases[name]
            self._load(name)
        return name

    def find(self, rt: Runtime, name: str) -> Value | None:
        entry = self._all.values.get(self.canonical(name))
        return entry if entry is None or isinstance(entry, Value) else lift(entry(rt))

    def resolve(self, rt: Runtime, name: str) -> Value:
        return self.find(rt, name) or External(self.canonical(name), self.models(name))

    def method(self, receiver: Value, name: str) -> Value | None:
        """A method of a built-in type."""
        is_array = name == "reshape" and _is_loaded_data(receiver)
        for type_name in receiver.types or (("numpy.ndarray",) if is_array else ()):
            self._load(type_name)
            if isinstance(model := self._all.values.get(f"{type_name}.{name}"), Builtin):
                return Bound(model, receiver)
        return None

    def call_unmodelled(self, rt: Runtime, name: str, args: Args, kwargs: Kwargs) -> Value:
        module = name
        while module:
            if handle := self._all.fallbacks.get(module):
                return handle(rt, name, args, kwargs)
            module = module.rpartition(".")[0]
        return rt.call_unknown(External(name), args, kwargs)


def _is_loaded_data(value: Value) -> bool:
    plain = isinstance(value, Unknown) and not value.symbolic and value.library is None
    return plain and any(origin.source is Source.DATA for origin in value.origins)


class External(Unknown):
    """A module or object of a library that has no model of its own, known by its dotted name."""

    def __init__(self, name: str, modelled: bool = False) -> None:
        package = name.partition(".")[0]
        super().__init__(exists=modelled, library=None if package in INERT else package)
        self.name = name

    def __repr__(self) -> str:
        return f"External({self.name})"

    def key(self) -> Hashable:
        return ("external", self.name)

    def join(self, other: Value) -> Value | None:
        return self if isinstance(other, External) and other.name == self.name else None

    def truth(self, rt: Runtime) -> bool | None:
        return True if self.exists and self.library else None

    def attribute(self, rt: Runtime, name: str) -> Value | None:
        if name == "__name__":
            return Const(self.name.rpartition(".")[2])
        return rt.library.resolve(rt, f"{self.name}.{name}")

    def call(self, rt: Runtime, args: Args, kwargs: Kwargs) -> Value:
        return rt.library.call_unmodelled(rt, self.name, args, kwargs)
