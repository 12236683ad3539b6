"""A tagged release of the IBL's subject tables, listed through ONE and checked file by file.

ONE's `load_aggregate` is of no use here: it ignores the tag, matches subjects by substring and
accepts a corrupt file.
"""

import csv
import logging
import os
import re
import time
import warnings
from collections.abc import Callable, Iterator, Mapping
from concurrent.futures import Future
from pathlib import Path
from threading import Thread
from typing import Any, NamedTuple, TypeVar
from urllib.parse import quote

import requests

from statewise.errors import InputError, suggest
from statewise.io.fetch import WAITS, DownloadError, fetch
from statewise.io.trials.settings import DownloadSettings
from statewise.store import PathLike, checksum, replacing

TABLE = "_ibl_subjectTrials.table.pqt"
DEADLINE = 180.0  # seconds for a login or a listing; ONE's own requests never time out
_PATH = re.compile(rf"Subjects/(\w[\w .-]*)/(\w[\w .-]*)/(?:#([\w.-]*)#/)?{re.escape(TABLE)}$")
Result = TypeVar("Result")
log = logging.getLogger("statewise")


class Entry(NamedTuple):
    """A row of the manifest."""

    lab: str
    subject: str
    revision: str
    uuid: str
    md5: str
    size: int

    def local(self, folder: Path) -> Path:
        return folder / self.lab / self.subject / TABLE

    def key(self) -> str:
        revision = f"#{self.revision}#/" if self.revision else ""
        name = TABLE.replace(".pqt", f".{self.uuid}.pqt")
        return f"aggregates/Subjects/{self.lab}/{self.subject}/{revision}{name}"


def download_ibl(settings: DownloadSettings | Mapping[str, Any], manifest: PathLike) -> list[Path]:
    """Download a release's tables into the folder of `manifest`, which is written last.

    Tables that are there already are kept if their checksums are right. The login is
    ALYX_TOKEN, or ALYX_LOGIN and ALYX_PASSWORD, or the one that ONE saved.
    """
    settings = DownloadSettings.parse(settings, "the download's settings")
    url, folder = settings.url.rstrip("/"), Path(manifest).parent
    alyx = _ask(url, lambda: _log_in(url))
    records = _ask(url, lambda: list(alyx.rest("datasets", "list", tag=settings.tag, name=TABLE)))
    entries = _entries(records, settings)
    mirrors = list(_mirrors(alyx, url))
    for number, entry in enumerate(entries):
        log.info("Table %d of %d: %s", number + 1, len(entries), entry.subject)
        _fetch_table(entry, folder, mirrors)
        entries[number] = entry._replace(md5=checksum(entry.local(folder), "md5"))
    with (
        replacing(manifest) as temporary,
        temporary.open("w", newline="", encoding="utf-8") as file,
    ):
        csv.writer(file).writerows([Entry._fields, *entries])
    return [entry.local(folder) for entry in entries]


def downloaded_tables(manifest: PathLike) -> list[Path]:
    """The tables that `manifest` lists, each checked against its checksum."""
    with Path(manifest).open(newline="", encoding="utf-8") as file:
        entries = [Entry._make(row) for row in list(csv.reader(file))[1:]]
    tables = [entry.local(Path(manifest).parent) for entry in entries]
    for entry, table in zip(entries, tables, strict=True):
        if not table.is_file() or checksum(table, "md5") != entry.md5:
            raise InputError(
                f"{table} is missing or has changed since it was downloaded. Delete {manifest} "
                "and run again: only such tables are fetched anew."
            )
    return tables


def _login_help(url: str) -> str:
    return (
        f"Accounts are free, at {url}/signup. Set ALYX_LOGIN and ALYX_PASSWORD, or ALYX_TOKEN, in "
        "the environment, or log in once with ONE; then run the same command."
    )


def _log_in(url: str) -> Any:
    from one.webclient import AlyxClient

    user, password, token = (os.getenv(f"ALYX_{k}") or None for k in ("LOGIN", "PASSWORD", "TOKEN"))
    alyx = AlyxClient(base_url=url, silent=True, cache_rest=None)
    try:
        with warnings.catch_warnings():
            warnings.filterwarnings("ignore", "No password")
            alyx.authenticate(user, password, token=token)
    except requests.RequestException:
        raise
    except ValueError:
        raise DownloadError(f"No login for {url} was found. {_login_help(url)}") from None
    return alyx


def _ask(url: str, question: Callable[[], Result]) -> Result:
    """The answer to a call on Alyx, with a deadline and with retries where they can help."""
    for wait in (0.0, *WAITS):
        time.sleep(wait)
        try:
            return _in_background(question).result(DEADLINE)
        except TimeoutError:
            fault = f"did not answer within {DEADLINE:g} s"
            break
        except requests.HTTPError as error:
            status = error.response.status_code
            if status in (400, 401, 403):  # ONE's message gives away the password's length
                raise DownloadError(f"{url} refused the login. {_login_help(url)}") from None
            fault = f"answered with HTTP {status}"
            if status < 500:
                break
        except DownloadError:
            raise
        except (ValueError, KeyError):
            fault = "did not answer as an Alyx database does"
            break
        except (ConnectionError, requests.RequestException):
            fault = "could not be reached"
    raise DownloadError(
        f"{url} {fault}. Check the address, the network and any proxy, and run the same command "
        "later; or set `trials` to tables that you have already."
    )


def _in_background(question: Callable[[], Result]) -> Future[Result]:
    """On a daemon thread, unlike an executor's, a call that hangs does not keep the job alive."""
    future: Future[Result] = Future()

    def answer() -> None:
        try:
            future.set_result(question())
        except Exception as error:
            future.set_exception(error)

    Thread(target=answer, daemon=True).start()
    return future


def _entries(records: list[Any], settings: DownloadSettings) -> list[Entry]:
    """One table for each wanted subject: its newest revision among those that carry the tag."""
    if None in records or len({record["url"] for record in records}) < len(records):
        raise DownloadError(f"{settings.url} changed its listing between pages. Run again.")
    found = []
    for record in records:
        if record["name"] != TABLE or settings.tag not in record.get("tags", [settings.tag]):
            continue
        paths = (_PATH.search(copy["relative_path"]) for copy in record["file_records"])
        if (path := next(filter(None, paths), None)) is None:
            raise DownloadError(f"{record['url']} is in the release, but names no subject's file.")
        size, md5 = record.get("file_size") or 0, record.get("hash") or ""
        found.append(Entry(path[1], path[2], path[3] or "", record["url"][-36:], md5, size))
    newest = {entry.subject: entry for entry in sorted(found, key=lambda entry: entry.revision)}
    if not newest:
        raise DownloadError(
            f"{settings.url} lists no {TABLE} with the tag {settings.tag!r}. Check `download.tag`."
        )
    for name in settings.subjects:
        if name not in newest:
            raise DownloadError(f"{settings.tag} has no subject {name!r}. {suggest(name, newest)}")
    return [newest[name] for name in sorted(set(settings.subjects) or newest)]


Mirror = tuple[Callable[[str], str], tuple[str, str] | None]  # a key's address, and a login


def _mirrors(alyx: Any, url: str) -> Iterator[Mirror]:
    """Where the database keeps its files: on S3, and on ONE's file server."""
    from botocore.exceptions import BotoCoreError  # type: ignore[import-untyped]
    from one import params
    from one.remote.aws import get_s3_from_alyx

    os.environ.setdefault("AWS_EC2_METADATA_DISABLED", "true")  # Alyx gives any keys that we need
    try:
        s3, bucket = _ask(url, lambda: get_s3_from_alyx(alyx))
        sign = s3.meta.client.generate_presigned_url
        bucket = bucket.removeprefix("s3://")
        sign("get_object", {"Bucket": bucket, "Key": TABLE})  # raises if keys are needed but absent
        yield (lambda key: sign("get_object", {"Bucket": bucket, "Key": key})), None
    except (DownloadError, BotoCoreError):
        log.info("%s offers no copy on S3.", url)
    saved, public = params.get(client=url, silent=True), params.default()
    # ONE's default server holds the public database's files, and no other's.
    if url == public.ALYX_URL or saved.HTTP_DATA_SERVER != public.HTTP_DATA_SERVER:
        login = (saved.HTTP_DATA_SERVER_LOGIN, saved.HTTP_DATA_SERVER_PWD)
        yield (lambda key: f"{saved.HTTP_DATA_SERVER}/{quote(key)}"), login if all(login) else None


def _fetch_table(entry: Entry, folder: Path, mirrors: list[Mirror]) -> None:
    """Try each mirror in turn. One that fails goes last, so that it slows no other table."""
    fault = "No file server is known. Set HTTP_DATA_SERVER with ONE.setup()."
    for mirror in list(mirrors):
        address, login = mirror
        try:
            known_hash = f"md5:{entry.md5}" if entry.md5 else None
            file = fetch(address(entry.key()), entry.local(folder), known_hash, login)
            if entry.md5 or entry.size in (0, file.stat().st_size):
                return
            file.unlink()
            fault = "The table has the wrong size. Run the same command later."
        except DownloadError as error:
            fault = str(error)
        mirrors.append(mirrors.pop(mirrors.index(mirror)))
    raise DownloadError(f"Mouse {entry.subject}: {fault} The tables fetched so far are kept.")
