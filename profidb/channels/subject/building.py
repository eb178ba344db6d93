"""Write a tower's files, in the form in which processes can share them."""

from pathlib import Path

import numpy as np
import onnx
import onnxruntime

from profidb.channels.subject import checkpoint, graphs
from profidb.channels.subject.towers import MODEL, TOKENIZER, TOKENS, options


def _image(downloads: Path, folder: Path) -> None:
    _save(graphs.image_tower(checkpoint.tensors(checkpoint.IMAGE, downloads)), folder)


def _text(downloads: Path, folder: Path) -> None:
    checkpoint.read(checkpoint.TOKENIZER, downloads).tofile(folder / TOKENIZER)
    weights = checkpoint.tensors(checkpoint.TEXT, downloads)
    with (folder / TOKENS).open("wb") as file:
        for rows in np.array_split(weights["embeddings.token_embedding.weight"], 64):
            file.write(rows.astype("<f2").data)
    _save(graphs.text_tower(weights), folder)


def _save(model: onnx.ModelProto, folder: Path) -> None:
    """ONNX Runtime rearranges weights for the processor. Saved so, they are mapped from disk, not copied."""
    saving = options()
    saving.optimized_model_filepath = str(folder / MODEL)
    saving.add_session_config_entry("session.optimized_model_external_initializers_file_name", "weights")
    saving.add_session_config_entry("session.save_external_prepacked_constant_initializers", "1")
    try:
        onnxruntime.InferenceSession(model.SerializeToString(), saving, ["CPUExecutionProvider"])
    except Exception as error:  # ONNX Runtime's errors share no base class; a full disk gives one
        raise checkpoint.unavailable(error) from error


TOWERS = {"image": _image, "text": _text}
