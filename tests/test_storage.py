import os
import stat

import pytest

from kbc import KbcError
from kbc.graph.server import PrivateServer
from kbc.runtime import storage


def mode_of_written(path, **options):
    with storage.replacing(path, **options) as file:
        file.write(b"text")
    return stat.S_IMODE(path.stat().st_mode)


def test_a_users_file_follows_the_umask_and_any_other_is_private(tmp_path):
    earlier = os.umask(0o027)
    try:
        assert mode_of_written(tmp_path / "export", private=False) == 0o640
        assert mode_of_written(tmp_path / "export") == 0o600
        assert mode_of_written(tmp_path / "export", private=False) == 0o600
    finally:
        os.umask(earlier)
    assert [file.name for file in tmp_path.iterdir()] == ["export"]


def test_without_a_home_folder_the_variable_to_set_is_named(tmp_path, monkeypatch):
    (file := tmp_path / "file").touch()
    monkeypatch.setenv("KBC_CACHE", str(file / "cache"))
    with pytest.raises(KbcError, match="Set KBC_CACHE"):
        storage.downloads()
    with pytest.raises(KbcError, match="Set KBC_HOME"):
        PrivateServer(file).start()
    for variable in ("HOME", "KBC_HOME", "XDG_DATA_HOME"):
        monkeypatch.delenv(variable, raising=False)
    monkeypatch.setattr("pwd.getpwuid", {}.__getitem__)
    with pytest.raises(KbcError, match=r"no home folder\. Set KBC_HOME"):
        storage.home()
