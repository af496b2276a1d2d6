"""A frozen transformer that turns documents into vectors. torch is imported on first use."""

from collections.abc import Sequence
from functools import lru_cache
from pathlib import Path
from typing import Any, Literal, Protocol, runtime_checkable

import numpy as np
from numpy.typing import NDArray

from annotation.errors import Refusal
from classifier.learning.documents import Document
from classifier.learning.encoders import int8_network, pretrained
from classifier.learning.encoders.float_network import FloatNetwork
from classifier.learning.encoders.network import Marks, Network
from classifier.learning.encoders.safe_loading import CLEANERS, DATA, vetted

DEFAULT_ENCODER = "intfloat/e5-small-v2"
MULTILINGUAL_ENCODER = "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2"
DEPTHS = (0.5, 0.75, 1.0)  # middle layers hold a text's form, and the last its meaning
TARGET_DEPTH = 0.75
TOKEN_DEPTH = 0.5  # higher layers turn every token toward the meaning of the whole text
MAX_TOKENS = 256
FILES = [*DATA, *CLEANERS]  # neither code nor pickles are ever fetched

Offsets = Sequence[tuple[int, int]]
TokenizedText = tuple[str, Offsets]  # with the offsets of its tokens
Reason = Literal["no_torch", "no_download", "unusable"]


class EncoderUnavailable(Refusal):
    """`reason` is for code, and the message for people. N-grams work without an encoder."""

    def __init__(self, reason: Reason, message: str) -> None:
        super().__init__(message)
        self.reason = reason


class Encoder(Protocol):
    name: str
    revision: str  # see `pretrained.revision_of`

    def encode(self, documents: Sequence[Document]) -> NDArray[np.float32]:
        """Documents × blocks × width: a block for each of `DEPTHS`, and, if any document has a
        target, one more for that. It is zero for documents that have none."""


@runtime_checkable
class TokenEncoder(Encoder, Protocol):
    def encode_tokens(self, texts: Sequence[TokenizedText]) -> list[NDArray[np.float32]]:
        """For each text, tokens × width: the mean of each token's pieces, at `TOKEN_DEPTH`."""


@lru_cache(maxsize=2)
def open_encoder(name: str = DEFAULT_ENCODER) -> Encoder:
    """A local folder or a hub name. A model that is on this machine causes no request."""
    try:
        import torch  # noqa: F401

        pretrained.silence_transformers()
    except (ImportError, OSError) as error:
        raise EncoderUnavailable(
            "no_torch",
            "An encoder needs torch and transformers, which are not installed. "
            "Install Goldsmith with its “neural” extra.",
        ) from error
    folder = locate(name)
    if not pretrained.has_weights(folder):
        raise EncoderUnavailable(
            "unusable",
            f"“{name}” has no model.safetensors. Weights in other formats can run code and are "
            "not read. Choose another encoder.",
        )
    try:
        with vetted(folder) as safe:
            known_as = str(folder.resolve()) if Path(name).is_dir() else name
            encoder = Transformer(known_as, safe, pretrained.revision_of(folder))
        encoder.encode([Document("a trial", target=(2, 7))])
    except Exception as error:  # each architecture fails in a way of its own
        cause = str(error).strip().partition("\n")[0][:200]
        raise EncoderUnavailable(
            "unusable", f"“{name}” cannot be used as a text encoder ({cause}). Choose another."
        ) from error
    return encoder


def check_revision(encoder: Encoder, learned_from: str) -> None:
    """Refuse changed weights: a model would give confident nonsense on their vectors."""
    if pretrained.other_weights(encoder.revision, learned_from):
        raise EncoderUnavailable(
            "unusable",
            f"The encoder has other weights ({encoder.revision}) than when the model was trained "
            f"({learned_from}). Put those back, or train the model again.",
        )


def locate(name: str) -> Path:
    """The folder that holds a model, downloaded if need be."""
    if Path(name).is_dir():
        return Path(name)
    if name.startswith((".", "/", "~")) or name.count("/") > 1 or "\\" in name:
        raise EncoderUnavailable("unusable", f"There is no folder “{name}”. Check the path.")
    from huggingface_hub import snapshot_download

    try:
        cached = Path(snapshot_download(name, allow_patterns=FILES, local_files_only=True))
        complete = pretrained.has_weights(cached) and pretrained.has_tokenizer(cached)
        if complete and (cached / "config.json").exists():
            return cached
    except (OSError, ValueError):
        pass
    try:
        return Path(snapshot_download(name, allow_patterns=FILES))
    except Exception as error:  # the hub's client passes on the errors of its HTTP library
        raise EncoderUnavailable(
            "no_download",
            f"“{name}” could not be downloaded. Check its name and this machine's connection, "
            "or use a local folder.",
        ) from error


def prefix_for(name: str) -> str:
    """E5 models were trained with a word before each text; this one is for classifying."""
    words = Path(name).name.lower().replace("_", "-").split("-")
    return "query: " if "e5" in words and "instruct" not in words else ""


class Transformer:
    def __init__(self, name: str, folder: Path, revision: str) -> None:
        from transformers import AutoTokenizer

        if not pretrained.has_tokenizer(folder):  # transformers would make up an empty one
            raise ValueError("it has no tokenizer")
        self.name, self.revision, self.prefix = name, revision, prefix_for(name)
        self.tokenizer = AutoTokenizer.from_pretrained(
            folder, padding_side="right", truncation_side="right", **pretrained.LOCAL_ONLY
        )
        self.tokenizer.pad_token = self.tokenizer.pad_token or self.tokenizer.eos_token
        exact, in_8_bits = _load(folder, self.tokenizer)
        config = exact.model.config
        # RoBERTa counts two positions that no token can take.
        positions = getattr(config, "max_position_embeddings", MAX_TOKENS + 2) - 2
        self.width, self.max_tokens = config.hidden_size, min(MAX_TOKENS, positions)
        self.model = exact.model
        self.network: Network = exact
        if in_8_bits:
            *sample, trial = self._tokenize([*int8_network.SAMPLE, int8_network.TRIAL])["input_ids"]
            self.network = int8_network.converted(exact, sample, trial)

    def encode(self, documents: Sequence[Document]) -> NDArray[np.float32]:
        windows = [document.window() for document in documents]
        blocks = len(DEPTHS) + any(window.target for window in windows)
        vectors = np.zeros((len(windows), blocks, self.width), np.float32)
        if not windows:
            return vectors
        tokenized = self._tokenize([window.text for window in windows])
        marks = []  # for each text: all its pieces, and those of its target
        for window, offsets in zip(windows, tokenized["offset_mapping"], strict=True):
            marks.append(np.ones((2, len(offsets)), bool))
            marks[-1][1] = self._overlaps([window.target], offsets)[0] if window.target else False
        for row, sums in self.network.sums(tokenized["input_ids"], marks, DEPTHS):
            means = sums / marks[row].sum(axis=1, keepdims=True, dtype=np.float32).clip(min=1)
            vectors[row] = [*means[:, 0], means[DEPTHS.index(TARGET_DEPTH), 1]][:blocks]
        return np.nan_to_num(vectors, copy=False, posinf=0, neginf=0)

    def encode_tokens(self, texts: Sequence[TokenizedText]) -> list[NDArray[np.float32]]:
        sums = [np.zeros((len(tokens), self.width), np.float32) for _, tokens in texts]
        counts = [np.zeros((len(tokens), 1), np.float32) for _, tokens in texts]
        tokenized = self._tokenize(
            [text.encode(errors="replace").decode() for text, _ in texts],
            return_overflowing_tokens=True,  # so that a text of many pieces is read to its end
        )
        owners = tokenized["overflow_to_sample_mapping"]
        marks = [
            self._overlaps(texts[owner][1], offsets)
            for owner, offsets in zip(owners, tokenized["offset_mapping"], strict=True)
        ]
        for row, (found,) in self.network.sums(tokenized["input_ids"], marks, [TOKEN_DEPTH]):
            sums[owners[row]] += found
            counts[owners[row]] += marks[row].sum(axis=1, keepdims=True)
        means = (each / n.clip(min=1) for each, n in zip(sums, counts, strict=True))
        return [np.nan_to_num(each, posinf=0, neginf=0) for each in means]

    def _tokenize(self, texts: Sequence[str], **options: bool) -> Any:
        return self.tokenizer(
            [self.prefix + text for text in texts],
            truncation=True,
            max_length=self.max_tokens,
            return_offsets_mapping=True,
            **options,
        )

    def _overlaps(self, spans: Offsets, pieces: Offsets) -> Marks:
        """Spans × pieces. The pieces' offsets count the prefix, and those of the spans do not."""
        starts, ends = np.array(pieces).reshape(-1, 2).T - len(self.prefix)
        edges = np.array(spans).reshape(-1, 2)
        return (starts < edges[:, 1:]) & (ends > edges[:, :1])


def _load(folder: Path, tokenizer: Any) -> tuple[FloatNetwork, bool]:
    """The model on the best device, and whether it should be converted to 8 bits."""
    import torch
    from transformers import AutoConfig

    device, config = _best_device(), AutoConfig.from_pretrained(folder, **pretrained.LOCAL_ONLY)
    in_8_bits = device == "cpu" and int8_network.suits(config)
    dtype = torch.bfloat16 if pretrained.has_bfloat16(device) and not in_8_bits else torch.float32
    model = pretrained.load_weights(folder, dtype=dtype).to(device).eval()
    return FloatNetwork(model, tokenizer), in_8_bits


def _best_device() -> str:
    import torch

    if torch.cuda.is_available():
        return "cuda"
    return "mps" if torch.backends.mps.is_available() else "cpu"
