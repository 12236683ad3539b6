"""Downloads that resume, are checked, and are never left half written."""

import os
import time
from pathlib import Path
from urllib.parse import urlsplit

import requests
from tqdm import tqdm

from statewise.errors import InputError
from statewise.io.store import checksum

TIMEOUT = 60.0  # seconds of silence
WAITS = (1.0, 4.0, 15.0)  # seconds before each retry


class DownloadError(InputError):
    """A file could not be fetched. The message says what to do."""


def fetch(
    url: str,
    path: str | os.PathLike[str],
    *,
    sha256: str | None = None,
    md5: str | None = None,
    auth: tuple[str, str] | None = None,
) -> Path:
    """Download `url` to `path`, unless a file with the right checksum is there already.

    The bytes gather in a hidden `.partial` file, from which a retry or a later call resumes, and
    which takes the name `path` only when it is whole and has the given checksum.
    """
    final = Path(path)
    partial = final.with_name(f".{final.name}.partial")
    checksums = {kind: value for kind, value in (("sha256", sha256), ("md5", md5)) if value}
    if checksums and final.is_file() and _matches(final, checksums):
        return final
    final.parent.mkdir(parents=True, exist_ok=True)
    host = urlsplit(url).hostname  # the whole address may carry a signature
    for wait in (0.0, *WAITS):
        time.sleep(wait)
        if not checksums:  # nothing would show that the file had changed between two parts
            partial.unlink(missing_ok=True)
        try:
            status = _append(url, partial, final.name, auth)
        except requests.Timeout:
            fault = f"{host} did not answer within {TIMEOUT:g} s. Check the network"
        except requests.exceptions.ChunkedEncodingError:
            fault = f"the transfer from {host} was cut off. Check the network"
        except requests.RequestException:
            fault = f"{host} could not be reached. Check the network and any proxy"
        else:
            if status >= 500 or status in (408, 429):
                fault = f"{host} answered with HTTP {status}. Wait a while"
            elif status >= 400:
                fault = f"{host} answered with HTTP {status}. Check the address and your access"
                break
            elif _matches(partial, checksums):
                return partial.replace(final)
            else:
                partial.unlink()
                fault = f"the copy from {host} is corrupt (wrong checksum). Wait a while"
    raise DownloadError(f"Could not download {final.name}: {fault}, then run the same command.")


def _matches(file: Path, checksums: dict[str, str]) -> bool:
    return all(checksum(file, kind) == expected.lower() for kind, expected in checksums.items())


def _append(url: str, partial: Path, name: str, auth: tuple[str, str] | None) -> int:
    """Ask for the bytes that `partial` lacks and add them. Returns the HTTP status."""
    have = partial.stat().st_size if partial.exists() else 0
    headers = {"Accept-Encoding": "identity"} | ({"Range": f"bytes={have}-"} if have else {})
    with requests.get(url, headers=headers, auth=auth, stream=True, timeout=TIMEOUT) as reply:
        if have and reply.status_code == 416:  # nothing is left; the checksum has the last word
            return 200
        if reply.ok:
            have = have if reply.status_code == 206 else 0
            total = have + int(reply.headers.get("Content-Length", 0)) or None
            bar = tqdm(
                desc=name, total=total, initial=have, unit="B", unit_scale=True, delay=2, ncols=90
            )
            with bar, partial.open("ab" if have else "wb") as file:
                for chunk in reply.iter_content(1 << 14):
                    bar.update(file.write(chunk))
        return reply.status_code
