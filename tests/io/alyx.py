"""One loopback server that plays Alyx, S3 and the IBL's file host."""

import hashlib
import json
import time
import uuid
from collections import defaultdict
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from threading import Thread
from urllib.parse import parse_qs, unquote, urlsplit

import numpy as np
import pandas as pd

TAG, TABLE = "a_release", "_ibl_subjectTrials.table.pqt"
USER, PASSWORD, TOKEN = "someone", "made-up-password", "made-up-token"
FILTERS = {"parameters": [{"name": "tag"}, {"name": "name"}]}
SCHEMA = {"paths": {"/datasets": {"get": FILTERS}, "/data-repository/{name}": {"get": {}}}}


def subject_table(seed=0):
    """Two sessions of four trials, with the columns of the IBL's subject tables."""
    start = np.tile([1.0, 2, 3, 4], 2) + seed
    return pd.DataFrame(
        {
            "session": np.repeat(["f-first", "a-second"], 4),
            "session_start_time": np.repeat(pd.to_datetime(["2020-01-09", "2020-01-10"]), 4),
            "intervals_0": start,
            "stimOn_times": start + 0.25,
            "response_times": start + 0.5,
            "choice": [1, -1, 0, 1] * 2,
            "feedbackType": [1, 1, -1, -1] * 2,
            "contrastLeft": [1, np.nan, 0, np.nan] * 2,
            "contrastRight": [np.nan, 0, 0, 0.25] * 2,
            "probabilityLeft": [0.5, 0.2, 0.8, 0.8] * 2,
        }
    )


class StandIn(ThreadingHTTPServer):
    """`faults[name]` lists what goes wrong with the next requests whose path holds `name`."""

    def __init__(self):
        super().__init__(("127.0.0.1", 0), Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.records, self.files, self.requests = [], {}, []
        self.faults = defaultdict(list)
        self.bucket = "a-public-bucket"
        Thread(target=self.serve_forever, args=(0.01,), daemon=True).start()

    def publish(self, subject, revision="", tag=TAG):
        content = subject_table(len(self.records)).to_parquet()
        identity = str(uuid.UUID(int=len(self.records)))
        path = f"Subjects/lab/{subject}/{f'#{revision}#/' if revision else ''}{TABLE}"
        self.files[f"aggregates/{path.replace('.pqt', f'.{identity}.pqt')}"] = content
        self.records.append(
            {
                "url": f"{self.url}/datasets/{identity}",
                "name": TABLE,
                "tags": [tag],
                "hash": hashlib.md5(content).hexdigest(),
                "file_size": len(content),
                "file_records": [{"relative_path": path, "exists": True}],
            }
        )
        return content

    def handle_error(self, request, client_address):
        """A client that has timed out is gone, as the test meant."""


class Handler(BaseHTTPRequestHandler):
    def log_message(self, *_):
        pass

    def reply(self, body, status=200, cut=False):
        body = body if isinstance(body, bytes) else json.dumps(body).encode()
        self.send_response(status)
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body[: len(body) // 2] if cut else body)

    def do_POST(self):
        form = parse_qs(self.rfile.read(int(self.headers["Content-Length"])).decode())
        known = form == {"username": [USER], "password": [PASSWORD]}
        self.reply(*(({"token": TOKEN}, 200) if known else ({}, 400)))

    def do_GET(self):
        server, address = self.server, urlsplit(self.path)
        path = unquote(address.path)
        server.requests.append(path)
        due = (faults for name, faults in server.faults.items() if name in path and faults)
        fault = next(due, [None]).pop(0)
        if fault == "silence":
            return time.sleep(1)
        if isinstance(fault, int):
            return self.reply({}, fault)
        if path.startswith(("/files/", f"/{server.bucket}/")):
            return self.send_file(server.files.get(path.split("/", 2)[2]), fault)
        if self.headers["Authorization"] != f"Token {TOKEN}":
            return self.reply({"detail": "Invalid token."}, 403)
        if path == "/datasets":
            return self.send_page({k: v[0] for k, v in parse_qs(address.query).items()})
        repository = {"json": {"bucket_name": server.bucket, "region_name": "us-east-1"}}
        pages = {
            "/me": {"username": USER},
            "/api/schema": SCHEMA,
            "/data-repository/aws_cortexlab": repository,
        }
        return self.reply(pages.get(path, {}), 200 if path in pages else 404)

    def send_page(self, query):
        found = [record for record in self.server.records if query["tag"] in record["tags"]]
        offset = int(query.get("offset", 0))
        following = f"{self.server.url}/datasets?tag={query['tag']}&limit=2&offset={offset + 2}"
        page = found[offset : offset + 2]
        self.reply({"count": len(found), "next": following, "previous": None, "results": page})

    def send_file(self, content, fault):
        if content is None:
            return self.reply({}, 404)
        content = content[::-1] if fault == "corrupt" else content
        return self.reply(content, cut=fault == "cut")
