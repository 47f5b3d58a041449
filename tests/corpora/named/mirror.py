"""A mirror of the named corpora, on loopback."""

import io
import tarfile
import threading
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer

import pytest

from tests.corpora.tasks.samples import write

UD = "github.com/UniversalDependencies/UD_{}/archive/refs/tags/r{}.tar.gz"


def tarred(files, *others):
    content = io.BytesIO()
    with tarfile.open(fileobj=content, mode="w:gz") as tar:
        for name, text in files.items():
            member, data = tarfile.TarInfo(f"top-1.0/{name}"), text.encode() if isinstance(text, str) else text
            member.size = len(data)
            tar.addfile(member, io.BytesIO(data))
        for member in others:
            tar.addfile(member)
    return content.getvalue()


@pytest.fixture
def publish(tmp_path, monkeypatch):
    """Serves files on loopback under their upstream addresses. `asked` lists the requests."""

    class Handler(SimpleHTTPRequestHandler):
        def do_GET(self):
            if not publish.refusals:
                return super().do_GET()
            self.send_response(publish.refusals.pop(0))
            self.send_header("Retry-After", "7")
            return self.end_headers()

        def send_header(self, name, value):
            if name != "Content-Length" or publish.with_length:
                super().send_header(name, value)

        def log_request(self, *_):
            publish.asked.append(self.path)

        def log_message(self, *_):
            pass

    def publish(address, content):
        write(tmp_path / "served" / address, content)

    def stop():
        server.shutdown()
        server.server_close()

    server = ThreadingHTTPServer(("127.0.0.1", 0), partial(Handler, directory=tmp_path / "served"))
    threading.Thread(target=server.serve_forever, args=[0.01]).start()
    monkeypatch.setenv("HEADWISE_MIRROR", f"http://127.0.0.1:{server.server_port}/")
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    publish.asked, publish.stop, publish.refusals, publish.with_length = [], stop, [], True
    yield publish
    stop()
