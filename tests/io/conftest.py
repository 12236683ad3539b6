import os

import pytest

from tests.io.alyx import PASSWORD, USER, StandIn


@pytest.fixture
def server(tmp_path, monkeypatch):
    """A stand-in for the IBL's services, and an environment in which ONE knows of no other."""
    stand_in = StandIn()
    for name in list(os.environ):
        if name.startswith(("ALYX_", "AWS_")) or name.lower().endswith("_proxy"):
            monkeypatch.delenv(name)
    (tmp_path / "home").mkdir()
    environment = {
        "HOME": str(tmp_path / "home"),
        "AWS_ENDPOINT_URL": stand_in.url,
        "AWS_EC2_METADATA_DISABLED": "true",
        "ALYX_LOGIN": USER,
        "ALYX_PASSWORD": PASSWORD,
    }
    for name, value in environment.items():
        monkeypatch.setenv(name, value)
    for module in ("statewise.io.fetch", "statewise.io.ibl_download"):
        monkeypatch.setattr(f"{module}.WAITS", (0, 0))
    from one import params

    monkeypatch.setattr(params, "CACHE_DIR_DEFAULT", str(tmp_path / "home/cache"))
    saved = params.get(client=stand_in.url, silent=True)
    params.save(saved.set("HTTP_DATA_SERVER", f"{stand_in.url}/files"), stand_in.url)
    yield stand_in
    stand_in.shutdown()
    stand_in.server_close()
