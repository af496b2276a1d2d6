"""A tiny BERT with random weights, so that no test downloads a model.

Import the fixture: `from tests.classifier.encoders import tiny_encoder  # noqa: F401`.
Random weights still give texts that share words like vectors, which is enough to learn from.
"""

import string

import pytest

WORDS = "query wonderful dreadful ordinary positive negative neutral meal film the a was line"
WIDTH, LAYERS, POSITIONS = 32, 4, 64


def write_encoder(folder, seed=0, width=WIDTH):
    """Returns the name to give to `open_encoder`. A word outside `WORDS` is read by its letters."""
    torch = pytest.importorskip("torch")
    transformers = pytest.importorskip("transformers")
    letters = string.ascii_lowercase + string.digits
    pieces = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]", *WORDS.split(), *letters, *":.,!?"]
    pieces = list(dict.fromkeys([*pieces, *(f"##{letter}" for letter in letters)]))
    config = transformers.BertConfig(
        vocab_size=len(pieces),
        hidden_size=width,
        num_hidden_layers=LAYERS,
        num_attention_heads=2,
        intermediate_size=2 * width,
        max_position_embeddings=POSITIONS,
    )
    with torch.random.fork_rng():
        torch.manual_seed(seed)
        transformers.BertModel(config).save_pretrained(folder)
    vocabulary = {piece: n for n, piece in enumerate(pieces)}
    transformers.BertTokenizer(vocab=vocabulary).save_pretrained(folder)
    return str(folder)


@pytest.fixture(scope="session")
def tiny_encoder(tmp_path_factory):
    """The path of a folder that holds the encoder."""
    return write_encoder(tmp_path_factory.mktemp("tiny-bert"))
