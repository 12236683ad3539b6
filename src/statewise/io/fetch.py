"""Downloads by pooch, with messages that say what to do and never show the address."""

import os
import time
from pathlib import Path
from urllib.parse import urlsplit

import pooch
import requests

from statewise.errors import InputError

TIMEOUT = 60.0  # seconds of silence
WAITS = (1.0, 4.0, 15.0)  # seconds before each retry

pooch.get_logger().setLevel("WARNING")  # it logs each address, which may carry a signature


class DownloadError(InputError):
    """A file could not be fetched. The message says what to do."""


def fetch(
    url: str,
    path: str | os.PathLike[str],
    known_hash: str | None,
    auth: tuple[str, str] | None = None,
) -> Path:
    """Download `url` to `path`, unless a file with `known_hash`, such as "md5:…", is there."""
    final, host = Path(path), urlsplit(url).hostname
    if known_hash is None:  # pooch would trust whatever is there
        final.unlink(missing_ok=True)
    downloader = pooch.HTTPDownloader(chunk_size=1 << 20, timeout=TIMEOUT, auth=auth)
    for wait in (0.0, *WAITS):
        time.sleep(wait)
        try:
            pooch.retrieve(url, known_hash, final.name, final.parent, downloader=downloader)
        except requests.HTTPError as error:
            status = error.response.status_code
            if status < 500 and status not in (408, 429):
                fault = f"{host} answered with HTTP {status}. Check the address and your access"
                break
            fault = f"{host} answered with HTTP {status}. Wait a while"
        except requests.Timeout:
            fault = f"{host} did not answer within {TIMEOUT:g} s. Check the network"
        except requests.exceptions.ChunkedEncodingError:
            fault = f"the transfer from {host} was cut off. Check the network"
        except requests.RequestException:
            fault = f"{host} could not be reached. Check the network and any proxy"
        except ValueError:
            fault = f"the copy from {host} is corrupt (wrong checksum). Wait a while"
        else:
            final.chmod(final.parent.stat().st_mode & 0o666)  # pooch's is for its owner alone
            return final
    raise DownloadError(f"Could not download {final.name}: {fault}, then run the same command.")
