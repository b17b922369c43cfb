"""Named corpora, downloaded from a server on loopback."""

import hashlib
import http.server
import threading

import pytest

from engine import UserError
from engine.corpus.files.named import NAMED, Named
from tests.support.texts import TINY

BODY = TINY.encode() * 9000


@pytest.fixture
def server(monkeypatch):
    class Handler(http.server.BaseHTTPRequestHandler):
        def do_GET(self):
            requests.append(self.path)
            self.send_response(404 if self.path == "/gone" else 200)
            self.send_header("Content-Length", str(len(BODY)))
            self.end_headers()
            self.wfile.write({"/cut": BODY[:1000], "/changed": BODY.upper()}.get(self.path, BODY))

        def log_message(self, *_):
            pass

    requests = []
    digest = hashlib.sha256(BODY).hexdigest()
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    with http.server.HTTPServer(("127.0.0.1", 0), Handler) as running:
        for name in ("good", "gone", "cut", "changed"):
            monkeypatch.setitem(
                NAMED, name, Named("", f"http://127.0.0.1:{running.server_port}/{name}", digest)
            )
        threading.Thread(target=running.serve_forever, args=(0.01,), daemon=True).start()
        yield requests
        running.shutdown()


def test_a_corpus_is_downloaded_once_with_progress(workspace, server):
    reports = []
    first = workspace.read("good", progress=lambda *report: reports.append(report))
    assert workspace.read("good").summary.fingerprint == first.summary.fingerprint
    assert server == ["/good"]
    assert any(0 < share < 1 and stage == "downloading good" for share, stage in reports)


@pytest.mark.parametrize(("name", "cause"), [("gone", "404"), ("cut", "connection"), ("changed", "checksum")])
def test_a_failed_download_says_why_and_keeps_nothing(workspace, server, name, cause):
    with pytest.raises(UserError, match=f"{cause}.*yourself"):
        workspace.read(name)
    assert not list(workspace.home.downloads.iterdir())


def test_the_checksums_are_those_of_the_real_texts(corpora):
    real = {hashlib.sha256(path.read_bytes()).hexdigest() for path in corpora.rglob("*.txt")}
    assert {named.sha256 for named in NAMED.values() if named.url} <= real
