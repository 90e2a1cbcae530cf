"""The packages that never create a variable, so that calling into them leaves no gap."""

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
    annotated_types google ml_collections tensorflow_datasets yacs
    """.split()  # noqa: SIM905
)
