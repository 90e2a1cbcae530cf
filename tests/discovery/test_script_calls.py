"""Shell scripts that a document starts with arguments."""

import shutil
import subprocess

import pytest
from trees import write

from tflint_ckpt.core.text import display
from tflint_ckpt.discovery.documented import documented_commands
from tflint_ckpt.discovery.opening import open_project

CASE = """
case $1 in
  small|tiny) N=1 ;;
  (big*)
    if [ "$2" = wide ]; then N=2; elif [[ -z $2 ]]; then N=3; else N=4; fi
    ;;
  *) N=5
esac
python train.py $N
"""
EXTRA = """
all=( $@ )
count=${#all[@]}
REST=${all[@]:1:$count}
python train.py ${all[0]} "${REST// /_}" $REST
"""
OPTIONS = """
options=(
  --name "a b"  # it's one word
  --n $1
)
options+=(--last)
python train.py "${options[@]}"
"""


def arguments(root, script, *calls, **others):
    readme = "```sh\n" + "".join(f"{call}\n" for call in calls) + "```\n"
    files = {"train.py": "", "run.sh": script, "README.md": readme}
    files |= {f"{name}.sh": text for name, text in others.items()}
    commands, _ = documented_commands(open_project(cwd=write(root, files)))
    return [[display(word) for word in command.args] for command in commands]


@pytest.mark.parametrize(
    ("script", "given", "expected"),
    [
        ("python train.py $2 ${1} ${3:-c} $4 $#", "a b", ["b", "a", "c", "2"]),
        ('python train.py "$@"', "'a b' c", ["a b", "c"]),
        ('python train.py "${@:2}"', "a b c", ["b", "c"]),
        ("A=$1; shift; python train.py $A $1 $*", "a b c", ["a", "b", "b", "c"]),
        ("case $1 in a) N=1;; b) N=2;; esac; python train.py $N", "a", ["1"]),
        ("N=0; if [ ! -n $1 ]; then N=1; fi; python train.py $N", "a", ["0"]),
        (CASE, "tiny", ["1"]),
        (CASE, "bigger wide", ["2"]),
        (CASE, "big", ["3"]),
        (CASE, "big deep", ["4"]),
        (CASE, "other", ["5"]),
        (EXTRA, "a", ["a", ""]),
        (EXTRA, "a b c", ["a", "b_c", "b", "c"]),
        (OPTIONS, "7", ["--name", "a b", "--n", "7", "--last"]),
    ],
)
def test_arguments_arrive_as_in_bash(tmp_path, script, given, expected):
    assert arguments(tmp_path, script, f"bash run.sh {given}") == [expected]
    if shutil.which("bash"):
        text = f"python() {{ shift; printf '%s\\n' \"$@\"; }}; source ./run.sh {given}"
        real = subprocess.run(["bash", "-c", text], cwd=tmp_path, capture_output=True, check=True)
        assert real.stdout.decode().splitlines() == expected


@pytest.mark.parametrize(
    "script",
    [
        "go() { python train.py $1; }\ngo other",
        "while [ $# -gt 0 ]; do case $1 in a) N=1;; b) N=2;; esac; shift; done\npython train.py $N",
        "if [ -f x ]; then shift; fi\npython train.py $1",
        "N=0; if [ $1 = a ] && [ -f x ]; then N=1; fi\npython train.py $N",
        "case $OTHER in a) N=1;; *) N=2;; esac\npython train.py $N",
    ],
)
def test_what_the_call_does_not_settle_stays_unknown(tmp_path, script):
    assert arguments(tmp_path, script, "./run.sh a b") == [["*"]]


def test_an_arm_that_no_call_takes_is_still_read(tmp_path):
    script = "case $1 in\na) python train.py 1 $2;;\nb) python train.py 2 $2;;\nesac"
    assert arguments(tmp_path, script, "sh run.sh a x") == [["1", "x"], ["2", "*"]]


def test_a_script_passes_its_arguments_on(tmp_path):
    inner = "python train.py $1 $SIZE"
    assert arguments(tmp_path, "./inner.sh $2", "SIZE=3 ./run.sh a b", inner=inner) == [["b", "3"]]


def test_a_script_that_calls_itself_ends(tmp_path):
    found = arguments(tmp_path, "python train.py $1\n./run.sh x$1", "./run.sh a")
    assert (found[0], found[-1]) == (["a"], ["*"])
