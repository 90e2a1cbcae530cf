"""Which save a restore is held against when no known path leads to it, and what that assumes."""

import json
import shutil
from pathlib import Path

import pytest
from trees import write

import tflint_ckpt
from tflint_ckpt.report.json import report_json
from tflint_ckpt.report.summary import summary
from tflint_ckpt.report.terminal import Styler

NET = """\
import argparse, time
import tensorflow as tf
from tensorflow import keras

class Scale(keras.layers.Layer):
    def call(self, x):
        return 2 * x

def build(units=4, *more):
    return keras.Sequential([keras.Input((3,)), keras.layers.Dense(units), *more])

def flag(name):
    parser = argparse.ArgumentParser()
    parser.add_argument(name, required=True)
    return getattr(parser.parse_args(), name[2:])
"""
LOAD = "keras.models.load_model(flag('--model'))"


@pytest.fixture
def check(tmp_path, monkeypatch):
    def run(files=None, paths=(".",), **scripts):
        sources = {f"{name}.py": f"from net import *\n{code}\n" for name, code in scripts.items()}
        pinned = {"requirements.txt": "tensorflow==2.15.0\n", "net.py": NET}
        monkeypatch.chdir(write(tmp_path, pinned | sources | (files or {})))
        return tflint_ckpt.check(list(paths), select=["CKP0", "CKP2"])

    return run


def outcome(report):
    (restore,) = report.restores
    return restore.status.value, *restore.assumes


def severities(report):
    return [each.severity.value for each in report.diagnostics]


def test_paths_from_one_setting_are_paired(check):
    report = check(
        train="build().save_weights(flag('--out') + '/a.h5')",
        other="build(8).save_weights('b.h5')",
        use="build().load_weights(flag('--out') + '/a.h5')",
    )
    assert outcome(report) == ("verified", "both runs get the same `--out`")


def test_a_save_that_fits_elsewhere_does_not_hide_the_one_at_the_same_setting(check):
    report = check(
        train="build().save_weights(flag('--out') + '/a.h5')",
        other="build(8).save_weights('b.h5')",
        use="build(8).load_weights(flag('--out') + '/a.h5')",
    )
    assert outcome(report)[0] == "failed"
    assert severities(report) == ["warning"]
    assert "assumed: both runs get the same `--out`" in report.diagnostics[0].details


def test_a_manager_that_saves_later_is_resumed_from(check):
    report = check(
        train="""
state = tf.train.Checkpoint(model=build())
manager = tf.train.CheckpointManager(state, flag('--out'), 1)
if manager.latest_checkpoint:
    state.restore(manager.latest_checkpoint)
manager.save()"""
    )
    assert outcome(report) == ("verified", "both runs get the same `--out`")


def test_a_manager_whose_save_is_not_followed_is_not_held_against_another_file(check):
    report = check(
        export="build().save('out/best.h5')",
        train="""import loops
model = build()
manager = tf.train.CheckpointManager(tf.train.Checkpoint(model=model), 'out', 1)
if manager.latest_checkpoint:
    manager.checkpoint.restore(manager.latest_checkpoint)
loops.fit(model, manager)""",
    )
    assert outcome(report) == ("unverified",)


def test_a_run_that_loads_what_it_saved_assumes_nothing(check):
    code = "path = flag('--out') + '/a.h5'\nbuild().save(path)\nkeras.models.load_model(path)"
    assert outcome(check(train=code)) == ("verified",)


@pytest.mark.parametrize("load", [LOAD, "build().load_weights(flag('--model'))"])
@pytest.mark.parametrize("path", ["f'runs/{time.time()}/a.h5'", "'a.keras'", "'exported'"])
def test_a_file_from_a_flag_is_taken_for_the_only_save(check, load, path):
    report = check(train=f"build().save({path})", use=load)
    assert outcome(report) == ("verified", "the file at `--model` was saved by train.py:2")


def test_a_loaded_model_gets_unknown_sizes_back(check):
    report = check(train="build(int(time.time())).save('a.h5')", use=LOAD)
    assert outcome(report)[0] == "verified"


def test_a_loader_that_shares_no_code_gets_the_only_model(check):
    files = {"app/serve.py": "import sys, keras\nkeras.models.load_model(sys.argv[1])\n"}
    assert outcome(check(files, train="build().save('a.h5')"))[0] == "verified"


def test_the_contract_of_the_only_model_gives_a_warning(check):
    report = check(train="build(4, Scale()).save('a.h5')", use=LOAD)
    assert outcome(report) == ("failed", "the file at `--model` was saved by train.py:2")
    assert severities(report) == ["warning"]


def test_each_of_several_models_has_to_load(check):
    saves = {"a": "build().save('a.h5')", "use": LOAD}
    report = check(**saves, b="build(8).save('b.h5')")
    assert outcome(report) == ("verified", "the file at `--model` was saved by a.py:2 or b.py:2")
    report = check(**saves, b="build(8, Scale()).save('b.h5')")
    assert outcome(report) == ("unverified",)
    assert "it fails if the file at `--model` was saved by b.py:2" in report.diagnostics[0].message


def test_a_setting_s_name_picks_the_model(check):
    report = check(
        train="build().save('encoder.h5')\nbuild(8, Scale()).save('decoder.h5')",
        use="keras.models.load_model(flag('--encoder'))",
    )
    assert outcome(report) == ("verified", "the file at `--encoder` was saved by train.py:2")


def test_a_config_from_outside_is_the_one_that_training_writes(check):
    report = check(
        train="m = build()\nopen('a.json', 'w').write(m.to_json())\nm.save_weights('a.h5')",
        use="p = flag('--model')\n"
        "keras.models.model_from_json(open(p + '.json').read()).load_weights(p)",
    )
    assert outcome(report) == (
        "verified",
        "the file at `--model` was saved by train.py:4",
        "the model's config at use.py:3 was written by `train.py`",
    )


def test_weights_from_outside_get_one_note(check):
    report = check(
        train="build().save(flag('--out') + '/a.h5')",
        faces="keras.models.load_model('facenet.h5')",
        tune="build(8).load_weights(flag('--pretrained'))",
    )
    assert [each.status.value for each in report.restores] == ["unverified"] * 2
    (note,) = report.diagnostics
    assert "--checkpoint" in note.help
    assert [each.location.path for each in note.related] == ["tune.py"]
    advice = "To decide 2 more, pass the file that is restored with --checkpoint."
    assert advice in summary(report, Styler())


def test_starting_weights_are_not_taken_for_the_run_s_own_save(check):
    code = "m = build()\nm.load_weights('coco.h5')\nm.save_weights(flag('--out') + '/a.h5')"
    report = check(train=code)
    assert outcome(report) == ("unverified",)
    assert "--checkpoint" in report.diagnostics[0].help


def test_an_unrelated_model_is_no_misfit(check):
    layers = "keras.Input((5,)), *[keras.layers.Dense(2) for _ in range(3)]"
    report = check(
        train="build().save_weights('a.h5')",
        use=f"keras.Sequential([{layers}]).load_weights(flag('--model'))",
    )
    assert outcome(report) == ("unverified",)


def test_an_assumption_withholds_the_secrets_of_a_path(check):
    report = check(
        train="build().save_weights(flag('--out') + '/a.h5')",
        use="build().load_weights('s3://me:hunter22@host/b.h5')",
    )
    text = report_json(report)
    assert "was saved by" in json.loads(text)["restores"][0]["assumes"][0]
    assert "hunter22" not in text + "".join(summary(report, Styler()))


def test_a_restore_in_a_test_is_shown_only_when_asked_for(check):
    files = {"tests/test_net.py": f"from net import *\ndef test_load():\n    {LOAD}\n"}
    report = check(files)
    assert (report.restores, report.diagnostics) == ((), ())
    assert len(check(files, paths=["tests/test_net.py"]).restores) == 1


def test_a_name_with_a_loss_in_it_is_taken_from_a_real_file(check):
    report = check(
        train="m = build()\nm.compile('sgd', 'mse')\n"
        "keep = keras.callbacks.ModelCheckpoint('m.{epoch}-{loss:.2f}.h5')\n"
        "m.fit(tf.ones((8, 3)), tf.ones((8, 4)), epochs=9, callbacks=[keep])",
        use="keras.models.load_model('m.7-0.31.h5')",
    )
    assert outcome(report) == ("verified", "m.7-0.31.h5 was saved by train.py:5")


def test_an_imported_graph_is_the_one_that_training_saves(check):
    report = check(
        {"requirements.txt": "tensorflow==1.15.5\n"},
        train="tf.get_variable('w', [2])\ns = tf.Session()\n"
        "s.run(tf.global_variables_initializer())\n"
        "tf.train.Saver().save(s, f'runs/{time.time()}/model')",
        use="p = tf.train.latest_checkpoint(flag('--dir'))\n"
        "tf.train.import_meta_graph('{}.meta'.format(p)).restore(tf.Session(), p)",
    )
    assert outcome(report) == ("verified", "the file at `--dir` was saved by train.py:5")


@pytest.mark.parametrize(("units", "status"), [(4, "verified"), (8, "failed")])
def test_a_run_that_needs_the_file_does_not_vouch_for_itself(check, units, status):
    tune = f"m = build({units})\nm.load_weights('m.h5')\nm.save_weights('m.h5')"
    report = check(train="build().save_weights('m.h5')", tune=tune)
    assert outcome(report) == (status,)
    assert severities(report) == ["warning"] * (status == "failed")


def test_a_script_may_have_been_started_with_the_settings_that_it_resumes_with(check):
    train = """
p = argparse.ArgumentParser()
p.add_argument('--units', type=int, default=4)
p.add_argument('--resume', action='store_true')
args = p.parse_args()
m = build(args.units)
if args.resume:
    m.load_weights('m.h5')
m.save_weights('m.h5')"""
    readme = "```\npython train.py\npython train.py --resume --units 8\n```"
    report = check({"README.md": readme}, train=train)
    assert {each.status.value for each in report.restores} == {"verified"}
    assert ("it was trained with the same settings",) in [each.assumes for each in report.restores]


def test_a_save_that_is_overwritten_is_not_assumed(check):
    saves = "out = flag('--out') + '/a.h5'\nbuild().save_weights(out)\nbuild(8).save_weights(out)"
    report = check(train=saves, use="build().load_weights(flag('--out') + '/a.h5')")
    assert outcome(report) == ("unverified",)


@pytest.mark.parametrize(
    ("folder", "expected"),
    [
        ("'runs'", ("unverified",)),
        ("flag('--out')", ("verified", "the file at `--out` was saved by train.py:2")),
    ],
)
def test_two_runs_do_not_start_at_one_time(check, folder, expected):
    path = f"{folder} + '/' + time.strftime('%H%M%S') + '/a.h5'"
    report = check(train=f"build().save_weights({path})", use=f"build().load_weights({path})")
    assert outcome(report) == expected


@pytest.mark.parametrize(
    "path", ["'yolo_coco.h5'", "keras.utils.get_file('w.h5', 'https://example.org/w.h5')"]
)
def test_published_weights_need_not_fit_the_projects_own_save(check, path):
    report = check(train="build().save_weights('m.h5')", use=f"build(80).load_weights({path})")
    assert outcome(report) == ("unverified",)


@pytest.mark.parametrize(("folder", "status"), [("a", "verified"), ("b", "unverified")])
def test_a_data_file_counts_with_its_working_folder(check, folder, status):
    model = "import os\nos.chdir('{}')\nm = build(len(open('l.txt').readlines()))\nos.chdir('..')\n"
    report = check(
        train=model.format("a") + "m.save_weights('m.h5')",
        use=model.format(folder) + "m.load_weights('m.h5')",
    )
    assert outcome(report)[0] == status


def test_a_command_with_a_count_of_zero_stands_for_no_other(check):
    use = """
p = argparse.ArgumentParser()
p.add_argument('--heads', type=int)
m = build()
for layer in [keras.layers.Dense(1)][: p.parse_args().heads]:
    m.add(layer)
m.load_weights('m.h5')"""
    readme = "```\npython train.py\npython use.py --heads 0\npython use.py --heads 1\n```"
    report = check({"README.md": readme}, train="build().save_weights('m.h5')", use=use)
    assert severities(report) == ["error"]


def test_the_newest_checkpoint_is_not_in_a_folder_named_after_the_present_time(check):
    start = "out = 'runs/' + time.strftime('%H%M%S')\nroot = tf.train.Checkpoint(model=build())\n"
    report = check(
        train=start + "root.save(out + '/m')",
        use=start + "root.restore(tf.train.latest_checkpoint(out))",
    )
    assert outcome(report) == ("unverified",)


def test_a_published_folder_from_trainings_own_flag_is_held_against_its_save(tmp_path, monkeypatch):
    head = """import tensorflow as tf
tf.flags.DEFINE_string("model_dir", "{}", "")
tf.get_variable("w", [2])
"""
    path = "tf.Session(), tf.flags.FLAGS.model_dir + '/m')"
    files = {
        "requirements.txt": "tensorflow==1.15.5",
        "train.py": f"{head.format('logs')}tf.train.Saver().save({path}",
        "infer.py": head.format("pretrained")
        + f"tf.get_variable('extra', [2])\ntf.train.Saver().restore({path}",
    }
    monkeypatch.chdir(write(tmp_path, files))
    assert [each.status.value for each in tflint_ckpt.check().restores] == ["failed"]


@pytest.mark.parametrize(
    ("name", "more", "expected"),
    [
        ("tagger", 0, ("verified", "cache/tagger.h5 is a copy of models/tagger.h5")),
        ("tagger", 1, ("unverified",)),
        ("weights", 0, ("unverified",)),
    ],
)
def test_a_copy_is_held_against_its_committed_namesake(check, tmp_path, name, more, expected):
    (tmp_path / "models").mkdir()
    fixture = Path(__file__).parents[1] / "checkpoints/fixtures/tf2/weights.h5"
    shutil.copy(fixture, tmp_path / f"models/{name}.h5")
    model = f"build(2 + {more}, keras.layers.BatchNormalization())"
    report = check(use=f"{model}.load_weights('cache/{name}.h5')")
    assert (outcome(report), severities(report).count("warning")) == (expected, 0)
