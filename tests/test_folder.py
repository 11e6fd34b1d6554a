import shutil

import pytest

from khichdi import ModelError
from khichdi.storage.folder import ModelFolder


def folder_with(path, weights=b"1", stage="a", name="mine"):
    path.mkdir()
    (path / "weights").write_bytes(weights)
    return ModelFolder.write(path, [{"kind": stage}], name=name)


def test_a_missing_file_is_found_on_opening(tmp_path):
    folder = folder_with(tmp_path / "model")
    (folder.path / "weights").unlink()
    with pytest.raises(ModelError, match=r"weights: .*missing"):
        ModelFolder.open(folder.path)


def test_a_changed_file_is_found_on_reading(tmp_path):
    folder = folder_with(tmp_path / "model")
    (folder.path / "weights").write_bytes(b"2")
    with pytest.raises(ModelError, match="checksum"):
        ModelFolder.open(folder.path).read("weights")


def test_the_checksum_follows_the_files_and_stages_alone(tmp_path):
    folder = folder_with(tmp_path / "model")
    moved = ModelFolder.open(shutil.copytree(folder.path, tmp_path / "moved"))
    assert folder.checksum == moved.checksum == folder_with(tmp_path / "renamed", name="other").checksum
    assert folder.checksum != folder_with(tmp_path / "retrained", weights=b"2").checksum
    assert folder.checksum != folder_with(tmp_path / "restaged", stage="b").checksum
