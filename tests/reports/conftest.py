import pytest


@pytest.fixture(autouse=True)
def own_folder_and_cache(tmp_path, tmp_path_factory, monkeypatch):
    cache = tmp_path_factory.mktemp("written")
    monkeypatch.setattr("mner.data.overwriting.cache_folder", lambda _: cache)
    monkeypatch.chdir(tmp_path)
