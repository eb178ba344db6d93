"""SigLIP2's embeddings of a picture and of a text, as unit vectors."""

import threading
from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np
import onnxruntime
from numpy.typing import NDArray

from profidb.channels.subject import store
from profidb.errors import ExtractorError, InvalidArgumentError

MODEL, TOKENS, TOKENIZER = "model.onnx", "tokens", "tokenizer.model"
WIDTH = 768
CAPTION = "an icon of {}."
_TEXT_LENGTH = 64  # tokens, with the one that ends the text
_LONGEST_TEXT = 2000  # characters; refused without being cut into tokens

Vector = NDArray[np.float32]
_loading = threading.Lock()


def options() -> onnxruntime.SessionOptions:
    chosen = onnxruntime.SessionOptions()
    chosen.intra_op_num_threads = 1
    # The graphs are written with fused operators already, and the higher levels only slow the loading.
    chosen.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_DISABLE_ALL
    return chosen


def embed_image(pixels: NDArray[np.uint8]) -> Vector:
    from profidb.channels.subject.patches import patches

    return _run(_loaded("image", _session), patches(pixels))


def embed_caption(subject: str) -> Vector:
    """The mean of the bare subject and a caption, which finds drawings better than either."""
    vector = embed_text(subject.strip()) + embed_text(CAPTION.format(subject.strip()))
    return vector / np.linalg.norm(vector)


def embed_text(text: str) -> Vector:
    tokenizer, table = _loaded("text", _vocabulary)
    tokens = tokenizer.encode(text[:_LONGEST_TEXT].lower(), add_eos=True)  # it was trained on lower case
    if len(tokens) > _TEXT_LENGTH or len(text) > _LONGEST_TEXT:
        raise InvalidArgumentError("the subject is too long: the model reads about 45 words at most")
    tokens += [tokenizer.pad_id()] * (_TEXT_LENGTH - len(tokens))
    return _run(_loaded("text", _session), table[tokens].astype(np.float32))


def _run(session: onnxruntime.InferenceSession, tokens: NDArray[np.float32]) -> Vector:
    vector = session.run(None, {"input": tokens[None]})[0].ravel()
    return vector / np.linalg.norm(vector)


def _loaded[T](tower: str, load: Callable[[Path], T]) -> T:
    folder = store.tower(tower)
    with _loading:
        try:
            return load(folder)
        except Exception as error:  # neither library's errors share a base class
            raise ExtractorError(
                f"the subject channel's model cannot be loaded: {error}\n"
                f"If it is damaged, delete {folder}, and it will be fetched again."
            ) from error


@cache
def _session(folder: Path) -> onnxruntime.InferenceSession:
    return onnxruntime.InferenceSession(folder / MODEL, options(), ["CPUExecutionProvider"])


@cache
def _vocabulary(folder: Path) -> tuple[Any, NDArray[np.float16]]:
    """The tokenizer and the token table, of which only the rows in use are ever read from disk."""
    from sentencepiece import SentencePieceProcessor

    tokenizer = SentencePieceProcessor(model_file=str(folder / TOKENIZER))
    return tokenizer, np.memmap(folder / TOKENS, "<f2", "r", shape=(tokenizer.vocab_size(), WIDTH))
