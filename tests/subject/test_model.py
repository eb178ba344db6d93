"""The real model: its towers, and how it is fetched."""

import hashlib
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import numpy as np
import onnxruntime
import pytest

from profidb.channels import subject
from profidb.channels.subject import checkpoint, graphs, towers
from profidb.errors import ExtractorError, InvalidArgumentError
from tests.marks import mark
from tests.subject import reference

FILE = bytes(range(256)) * 40
PIECE = checkpoint.Piece(
    "tower", "model.safetensors", 1000, 9000, hashlib.sha256(FILE[1000:9000]).hexdigest()
)


def test_the_image_tower_agrees_with_transformers():
    for seed, expected in zip(reference.SEEDS, np.load(reference.FILE)["images"], strict=True):
        assert towers.embed_image(np.asarray(mark(seed))) @ expected > 0.985


def test_the_text_tower_agrees_with_transformers():
    for text, expected in zip(reference.TEXTS, np.load(reference.FILE)["texts"], strict=True):
        assert towers.embed_text(text) @ expected > 0.995


@pytest.mark.parametrize("precise", [False, True])
@pytest.mark.parametrize("sign", [1, -1])
def test_the_largest_products_do_not_overflow_the_integer_kernels(precise, sign):
    graph = graphs._Graph({})
    weights = np.full((graphs.WIDTH, graphs.WIDTH), sign, np.float32)
    model = graph.model(1, graph.product("input", weights, None, precise)).SerializeToString()
    session = onnxruntime.InferenceSession(model, towers.options())
    for given in (1, -1):
        (sums,) = session.run(None, {"input": np.full((1, 1, graphs.WIDTH), given, np.float32)})
        assert sums == pytest.approx(np.full_like(sums, sign * given * graphs.WIDTH), rel=1e-4)


@pytest.mark.parametrize("text", ["lion " * 70, "x" * 100_000])
def test_a_subject_longer_than_the_model_reads_is_refused(text):
    with pytest.raises(InvalidArgumentError, match="too long"):
        subject.from_text(text)


@pytest.mark.parametrize("shape", [(1, 1), (1, 4000), (4000, 2)])
def test_a_page_of_any_shape_has_an_embedding(shape):
    pixels = np.random.default_rng(0).integers(0, 256, (*shape, 3), np.uint8)
    assert np.linalg.norm(towers.embed_image(pixels)) == pytest.approx(1, abs=1e-4)


class Hub(BaseHTTPRequestHandler):
    def do_GET(self):
        self.server.asked.append(self.headers["Range"])
        start, end = map(int, self.headers["Range"].removeprefix("bytes=").split("-"))
        self.send_response(self.server.status)
        self.end_headers()
        content = self.server.content
        self.wfile.write(content[start : end + 1] if self.server.status == 206 else content)

    def log_message(self, *_):
        pass


@pytest.fixture
def hub(monkeypatch):
    with ThreadingHTTPServer(("127.0.0.1", 0), Hub) as server:
        server.asked, server.content, server.status = [], FILE, 206
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        monkeypatch.setenv("HF_ENDPOINT", f"http://127.0.0.1:{server.server_port}")
        monkeypatch.setenv("no_proxy", "127.0.0.1")
        monkeypatch.delenv("PROFIDB_MODELS", raising=False)
        yield server
        server.shutdown()


@pytest.mark.parametrize("status", [206, 200], ids=["ranges", "a mirror that ignores ranges"])
def test_only_the_piece_is_fetched_and_only_once(hub, tmp_path, capsys, status):
    hub.status = status
    for _ in range(2):
        assert checkpoint.read(PIECE, tmp_path).tobytes() == FILE[1000:9000]
    assert hub.asked == ["bytes=1000-8999"]
    assert "MB, once" in capsys.readouterr().err


def test_an_interrupted_download_goes_on(hub, tmp_path):
    hub.content = FILE[:5000]
    with pytest.raises(ExtractorError, match="stopped short"):
        checkpoint.read(PIECE, tmp_path)
    hub.content = FILE
    assert checkpoint.read(PIECE, tmp_path).tobytes() == FILE[1000:9000]
    assert hub.asked[1] == "bytes=5000-8999"


def test_a_download_with_another_digest_is_refused_and_not_kept(hub, tmp_path):
    hub.content = FILE[::-1]
    with pytest.raises(ExtractorError, match="expected digest"):
        checkpoint.read(PIECE, tmp_path)
    assert not list(tmp_path.iterdir())


def test_a_named_folder_is_checked_and_spares_the_network(hub, tmp_path, monkeypatch):
    monkeypatch.setenv("PROFIDB_MODELS", str(tmp_path))
    (tmp_path / PIECE.file).write_bytes(FILE)
    assert checkpoint.read(PIECE, tmp_path).tobytes() == FILE[1000:9000]
    (tmp_path / PIECE.file).write_bytes(FILE[::-1])
    with pytest.raises(ExtractorError, match="damaged"):
        checkpoint.read(PIECE, tmp_path)
    assert hub.asked == []


def test_a_model_that_cannot_be_had_is_an_error_that_names_the_ways_out(db, hub, tmp_path, monkeypatch):
    stored = db.status().images
    hub.status = 403
    monkeypatch.setenv("PROFIDB_CACHE", str(tmp_path))
    for attempt in (
        lambda: db.add(mark(1), key="a"),
        lambda: db.search(mark(1)),
        lambda: db.search(subject="a lion"),
    ):
        with pytest.raises(
            ExtractorError, match=r"(?s)403.*HF_ENDPOINT.*PROFIDB_MODELS.*channels disable subject"
        ):
            attempt()
    assert db.status().images == stored
