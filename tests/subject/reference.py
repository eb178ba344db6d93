"""Writes reference.npz: what transformers gives for the tests' inputs. Needs the `peers` extra.

python -m tests.subject.reference
"""

from pathlib import Path

import numpy as np

from profidb.channels.subject.checkpoint import REPOSITORY, REVISION
from profidb.channels.subject.patches import PATCH, POSITIONS, patches
from tests.marks import mark

FILE = Path(__file__).with_name("reference.npz")
SEEDS = (1, 2, 3)
TEXTS = ("a lion with a crown", "Ein Löwe, 獅子")


def main():
    import torch
    from transformers import AutoModel, AutoTokenizer

    torch.set_grad_enabled(False)
    model = AutoModel.from_pretrained(REPOSITORY, revision=REVISION)
    tokenizer = AutoTokenizer.from_pretrained(REPOSITORY, revision=REVISION)
    tokens = tokenizer(
        [text.lower() for text in TEXTS], padding="max_length", max_length=64, return_tensors="pt"
    )
    texts = model.text_model(input_ids=tokens.input_ids).pooler_output

    tower = model.vision_model
    cut = torch.from_numpy(np.stack([patches(np.asarray(mark(seed))) for seed in SEEDS]))
    embedded = tower.embeddings.patch_embedding(cut.reshape(-1, 3, PATCH, PATCH)).reshape(cut.shape)
    embedded += tower.embeddings.position_embedding.weight[[14 * row + column for row, column in POSITIONS]]
    images = tower.head(tower.post_layernorm(tower.encoder(inputs_embeds=embedded).last_hidden_state))

    unit = torch.nn.functional.normalize
    np.savez_compressed(FILE, images=unit(images).half().numpy(), texts=unit(texts).half().numpy())


if __name__ == "__main__":
    main()
