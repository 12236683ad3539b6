"""Downloads, with the real ONE client, from a loopback stand-in."""

import hashlib
import subprocess
import sys

import pytest

from statewise import read_trials
from statewise.errors import InputError
from statewise.io.fetch import DownloadError, fetch
from statewise.io.ibl_download import download_ibl, downloaded_tables
from tests.io.alyx import PASSWORD, TAG, TOKEN

CONTENT = bytes(range(256)) * 1024
SHA256 = hashlib.sha256(CONTENT).hexdigest()


@pytest.fixture
def get(server, tmp_path):
    server.files["data"] = CONTENT
    return lambda: fetch(f"{server.url}/files/data", tmp_path / "out/data", SHA256)


@pytest.mark.parametrize("faults", [[], [503], ["corrupt"], ["cut"], ["silence"]])
def test_fetch_gets_past_a_passing_fault(server, get, faults, monkeypatch):
    monkeypatch.setattr("statewise.io.fetch.TIMEOUT", 0.5 if "silence" in faults else 60)
    server.faults["data"] = list(faults)
    path = get()
    assert path.read_bytes() == CONTENT
    assert list(path.parent.iterdir()) == [path]
    server.requests.clear()
    assert get() == path
    assert not server.requests


def test_fetch_never_shows_the_address(server, tmp_path):
    code = "import sys; from statewise.io.fetch import fetch; fetch(*sys.argv[1:])"
    url = f"{server.url}/files/missing?signature=made-up"
    command = [sys.executable, "-c", code, url, tmp_path / "data", SHA256]
    printed = subprocess.run(command, capture_output=True, text=True).stderr
    assert "HTTP 404" in printed
    assert "made-up" not in printed


@pytest.mark.parametrize(
    ("faults", "message"),
    [
        (["corrupt"] * 3, "corrupt"),
        (["cut"] * 3, "cut off"),
        ([404], "HTTP 404"),
        ([500] * 3, "500"),
    ],
)
def test_fetch_leaves_nothing_after_a_lasting_fault(server, get, tmp_path, faults, message):
    server.faults["data"] = list(faults)
    with pytest.raises(DownloadError, match=message):
        get()
    assert not list((tmp_path / "out").iterdir())


@pytest.fixture
def download(server, tmp_path):
    for subject in ("Z1", "Z10", "Z2"):
        server.publish(subject)

    def download(**settings):
        settings = {"url": server.url, "tag": TAG} | settings
        return download_ibl(settings, tmp_path / "out/manifest.csv")

    return download


def test_a_paged_release_is_downloaded_and_read(server, download, tmp_path):
    revised = server.publish("Z2", "2024-01-01")
    server.publish("Z2", "2025-01-01", tag="a_later_release")
    tables = download()
    assert tables == downloaded_tables(tmp_path / "out/manifest.csv")
    assert tables[2].read_bytes() == revised
    assert not any(path.startswith("/files") for path in server.requests)
    trials = read_trials(tables, {"format": "ibl"})
    assert trials.sessions["subject"].unique().tolist() == ["Z1", "Z2", "Z10"]

    tables[0].write_bytes(b"edited")
    with pytest.raises(InputError, match="has changed since it was downloaded"):
        downloaded_tables(tmp_path / "out/manifest.csv")
    server.requests.clear()
    download()
    assert [path.split("/")[5] for path in server.requests if "aggregates" in path] == ["Z1"]


def test_subjects_are_matched_whole(download):
    assert [table.parent.name for table in download(subjects="Z1")] == ["Z1"]


@pytest.mark.parametrize("fault", ["no repository", "no object", "no keys"])
def test_the_file_server_stands_in_for_s3(server, download, fault):
    revised = server.publish("Z2", "2024-01-01")
    if fault == "no keys":
        server.bucket = "a-private-bucket"
    else:
        server.faults["data-repository" if fault == "no repository" else server.bucket] = [404]
    assert download()[2].read_bytes() == revised
    assert sum(path.startswith("/files") for path in server.requests) == 3


def test_a_token_or_a_saved_login_will_do(download, monkeypatch):
    monkeypatch.delenv("ALYX_LOGIN")
    monkeypatch.delenv("ALYX_PASSWORD")
    with pytest.raises(DownloadError, match=r"No login.*/signup.*ALYX_TOKEN"):
        download()
    monkeypatch.setenv("ALYX_TOKEN", "a-wrong-token")
    with pytest.raises(DownloadError, match="refused the login"):
        download()
    monkeypatch.setenv("ALYX_TOKEN", TOKEN)
    assert len(download()) == 3
    monkeypatch.delenv("ALYX_TOKEN")
    assert len(download()) == 3


@pytest.mark.parametrize(
    ("fault", "message"),
    [
        ("password", "refused the login.*ALYX_PASSWORD"),
        ("offline", "could not be reached.*set `trials`"),
        ("silence", "did not answer within"),
        ("server error", "HTTP 500"),
        ("tag", "lists no .* with the tag 'other'"),
        ("subject", "no subject 'Z11'. Did you mean"),
        ("corrupt", "Mouse Z10.*corrupt"),
        ("cut", "Mouse Z10.*cut off"),
    ],
)
def test_a_failure_says_what_to_do_and_leaves_no_bad_data(
    server, download, tmp_path, monkeypatch, capsys, fault, message
):
    settings = {"tag": {"tag": "other"}, "subject": {"subjects": ["Z11"]}}.get(fault, {})
    if fault == "password":
        monkeypatch.setenv("ALYX_PASSWORD", PASSWORD + "!")
    elif fault == "offline":
        server.shutdown()
        server.socket.shutdown(2)  # the port stays ours, and refuses connections
    elif fault == "silence":
        monkeypatch.setattr("statewise.io.ibl_download.DEADLINE", 0.5)
        server.faults["datasets"] = ["silence"]
    elif fault == "server error":
        server.faults["datasets"] = [500] * 3
    else:
        server.faults["Z10"] = [fault] * 6
    with pytest.raises(DownloadError, match=message) as error:
        download(**settings)
    assert PASSWORD not in str(error.value) + str(capsys.readouterr())
    assert not (tmp_path / "out/manifest.csv").exists()
    assert not list(tmp_path.glob("out/lab/Z10/*.pqt"))


def test_a_listing_is_retried(server, download):
    server.faults["datasets"] = [502]
    assert len(download()) == 3
