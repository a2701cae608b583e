import dataclasses
from pathlib import Path

import pytest

from fourtop.errors import FolderError
from fourtop.storage import run_folder
from fourtop.storage.run_folder import RunFolder, Step

STEP = Step("fit", "", {"a": 1}, ["input"], ["one", "sub/two"])


def produce(folder, step=STEP, text="new", fail=False):
    with folder.producing(step) as staging:
        for name in step.outputs:
            (staging / name).write_text(text)
        if fail:
            raise KeyboardInterrupt


@pytest.fixture
def folder(tmp_path):
    folder = RunFolder(tmp_path)
    produce(folder, text="old")
    return folder


def test_settings_inputs_code_and_outputs_all_count(folder, monkeypatch):
    assert folder.is_done(STEP)
    assert not folder.is_done(dataclasses.replace(STEP, settings={"a": 2}))
    assert not folder.is_done(dataclasses.replace(STEP, inputs=["other"]))
    monkeypatch.setattr(run_folder, "code_version", lambda stage: "another")
    assert not folder.is_done(STEP)
    assert folder.is_done(STEP, by_any_version=True)
    (folder.path / "one").write_text("odd")
    assert not folder.is_done(STEP, by_any_version=True)


def test_an_interrupted_step_leaves_the_old_outputs(folder):
    with pytest.raises(KeyboardInterrupt):
        produce(folder, fail=True)
    assert folder.is_done(STEP)
    assert [p.read_text() for p in folder.path.rglob("one")] == ["old"]


def test_a_step_that_dies_among_its_moves_is_done_again(folder, monkeypatch):
    move = run_folder._move

    def die_at_the_second(source, target):
        if target.name == "two":
            raise KeyboardInterrupt
        move(source, target)

    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(run_folder, "_move", die_at_the_second)
        produce(folder)
    assert not folder.is_done(STEP)
    produce(folder)
    assert folder.is_done(STEP)


def test_someone_elses_file_is_kept(tmp_path):
    (tmp_path / "one").write_text("mine")
    with pytest.raises(FolderError, match="one: no stamp says"):
        produce(RunFolder(tmp_path))
    assert (tmp_path / "one").read_text() == "mine"


def test_an_output_that_was_not_announced_counts_like_the_others(tmp_path):
    def with_a_third(folder):
        with folder.locked(), folder.producing(STEP) as staging:
            for name in (*STEP.outputs, "third"):
                (staging / name).write_text("ours")

    folder = RunFolder(tmp_path)
    (tmp_path / "third").write_text("mine")
    with pytest.raises(FolderError, match="third: no stamp says"):
        with_a_third(folder)
    assert not (tmp_path / "one").exists()
    (tmp_path / "third").unlink()
    with_a_third(folder)
    assert folder.is_done(STEP)
    (tmp_path / "third").unlink()
    assert not folder.is_done(STEP)


def test_an_output_that_is_no_longer_made_goes(folder):
    produce(folder, dataclasses.replace(STEP, outputs=["one"]))
    assert not (folder.path / "sub/two").exists()


def test_an_edited_output_is_set_aside_and_the_run_says_where(folder, capsys):
    (folder.path / "sub/two").write_text("my edit")
    produce(folder)
    (kept,) = folder.path.glob("edited/*/sub/two")
    assert (kept.read_text(), (folder.path / "sub/two").read_text()) == ("my edit", "new")
    assert str(kept) in capsys.readouterr().err


@pytest.mark.parametrize("text", ["", '{"outputs": {"one"', "[]", '{"outputs": 1}', None])
def test_a_step_whose_stamp_is_damaged_or_lost_is_done_again(folder, text):
    stamp = folder.path / "stamps/fit.json"
    stamp.unlink() if text is None else stamp.write_text(text)
    assert not folder.is_done(STEP)
    produce(folder)
    assert folder.is_done(STEP)
    assert [path.read_text() for path in folder.path.glob("edited/*/one")] == ["old"]


def test_a_step_with_a_revision_outlives_other_changes_of_the_code(folder, monkeypatch):
    step = dataclasses.replace(STEP, revision=1)
    produce(folder, step)
    monkeypatch.setattr(run_folder, "code_version", lambda stage: "another")
    assert folder.is_done(step)
    assert not folder.is_done(dataclasses.replace(step, revision=2))


def test_two_runs_cannot_share_a_folder(folder):
    with (
        folder.locked(),
        pytest.raises(FolderError, match="another run"),
        RunFolder(folder.path).locked(),
    ):
        pass


def test_a_full_disk_names_the_folder(folder):
    with pytest.raises(FolderError, match=f"^{folder.path}: No space left"), folder.locked():
        Path("/dev/full").write_text("more")
