"""The packages that never create a variable, so that calling into them leaves no gap.

Also what they, and a few others, do to the values and functions that they are given.

Code from a package without a model may change the lists, dicts and objects that it is given, so
their contents become unknown. So do the arguments of a function that it decorates, and the fields
of a class that it decorates or is a base of. Plain `pydantic` models and `attrs` classes are
followed, apart from a field with a validator, a converter or an alias.
"""

import sys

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
    annotated_types google ml_collections omegaconf tensorboard tensorflow_datasets yacs zmq
    fastapi starlette uvicorn waitress
    Bio datasets fpdf polars pyarrow pysam pyteomics timm torchaudio xarray zarr
    bidi cloud_tpu_client edit_distance jinja2 jiwer xlsxwriter
    """.split()  # noqa: SIM905
)

MUTATORS = frozenset(
    """
    shuffle permuted copyto put putmask place fill_diagonal put_along_axis at readinto pack_into
    setitem delitem iadd iconcat imul ior iand isub ixor methodcaller exec
    dict multiple put_nowait
    __setitem__ __delitem__ __iadd__ __imul__ __ior__ __setattr__
    """.split()  # noqa: SIM905
)
"""The functions and methods of those packages that change an argument. The others only read.

`dict` and `multiple` are those of `mock.patch`.
"""

RUNNERS = frozenset(
    """
    apply apply_async call imap imap_unordered map map_async run starmap starmap_async submit Timer
    """.split()  # noqa: SIM905
)
"""Those that call a function with their other arguments, as a pool of workers does."""

WRAPPERS = frozenset(
    """
    attr attrs pydantic dask.delayed joblib.delayed numba.vectorize
    numpy.vectorize types.DynamicClassAttribute
    """.split()  # noqa: SIM905
)
"""What changes calls or fields where it has no model, although its package is known."""

REGISTRARS = frozenset(
    """
    beartype cog deprecated deprecation gradio jaxtyping line_profiler memory_profiler
    overrides parameterized retry retrying tenacity typeguard
    """.split()  # noqa: SIM905
)
"""Other packages whose decorators leave the arguments and the result of a call alone."""

INJECTORS = frozenset({"gin", "hydra", "sacred", "typer"})
"""Those whose decorators only fill in the arguments that a call leaves out."""
