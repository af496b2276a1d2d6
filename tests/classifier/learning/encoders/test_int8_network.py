import copy
import os
import shutil
import subprocess
import sys

import numpy as np
import pytest

from classifier.learning.documents import Document
from classifier.learning.encoders import encoder, int8_layer, int8_network
from classifier.learning.encoders.encoder import open_encoder
from classifier.learning.encoders.float_network import FloatNetwork
from classifier.learning.encoders.int8_network import Int8Network
from tests.classifier.encoders import LAYERS, POSITIONS, WIDTH, tiny_encoder  # noqa: F401

TEXTS = ["the meal was wonderful", "the film was dreadful", "a", "", "ordinary line " * 200, "xy z"]
DOCUMENTS = [*map(Document, TEXTS), Document("the meal was", target=(4, 8))]
TOKENIZED = [("the meal xyz", [(0, 3), (4, 8), (9, 12)]), ("", []), ("ab " * 90, [(267, 269)])]


@pytest.fixture
def folder(tiny_encoder, tmp_path):  # noqa: F811
    return shutil.copytree(tiny_encoder, tmp_path / "tiny")


def rewritten(folder, family, **changes):
    """Opens a model of another family, with attention, biases and gains that all matter."""
    import torch
    from transformers import AutoConfig, AutoModel

    inner = {"hidden_dim" if family == "distilbert" else "intermediate_size": 2 * WIDTH}
    config = AutoConfig.for_model(
        family,
        vocab_size=AutoConfig.from_pretrained(folder).vocab_size,
        hidden_size=WIDTH,
        num_hidden_layers=LAYERS,
        num_attention_heads=2,
        max_position_embeddings=POSITIONS,
        **inner | changes,
    )
    with torch.random.fork_rng(), torch.no_grad():
        torch.manual_seed(0)
        model = AutoModel.from_config(config)
        for each in model.parameters():
            each += 0.15 * torch.randn_like(each)
    model.save_pretrained(folder)
    return open_encoder(str(folder))


def exact(opened):
    twin = copy.copy(opened)
    twin.network = FloatNetwork(opened.model, opened.tokenizer)
    return twin


@pytest.fixture(autouse=True)
def _no_gpu(monkeypatch):
    monkeypatch.setattr(encoder, "_best_device", lambda: "cpu")


@pytest.mark.parametrize("family", int8_network.FAMILIES)
def test_each_family_gives_nearly_the_vectors_of_transformers(folder, family):
    opened = rewritten(folder, family)
    assert isinstance(opened.network, Int8Network)
    assert opened.encode(DOCUMENTS) == pytest.approx(exact(opened).encode(DOCUMENTS), abs=0.12)
    ours, theirs = (np.vstack(each.encode_tokens(TOKENIZED)) for each in (opened, exact(opened)))
    assert ours == pytest.approx(theirs, abs=0.12)
    assert np.abs(ours).max(axis=1).min() > 1


def test_a_vector_depends_on_neither_batch_mates_nor_threads(folder, monkeypatch):
    opened = rewritten(folder, "bert")
    alone = np.vstack([opened.encode([each])[:, :3] for each in DOCUMENTS])
    monkeypatch.setattr("torch.get_num_threads", lambda: 3)
    assert np.array_equal(opened.encode(DOCUMENTS * 9)[:, :3], np.tile(alone, (9, 1, 1)))


@pytest.mark.parametrize(
    ("family", "changes"),
    [("mpnet", {}), ("bert", {"hidden_act": "relu"}), ("bert", {"is_decoder": True})],
)
def test_other_networks_run_in_floating_point(folder, family, changes):
    opened = rewritten(folder, family, **changes)
    assert isinstance(opened.network, FloatNetwork)
    assert opened.encode(DOCUMENTS)[0, :3] == pytest.approx(
        opened.encode(DOCUMENTS[:1])[0], abs=0.1
    )
    assert [len(each) for each in opened.encode_tokens(TOKENIZED)] == [3, 0, 1]


def test_a_conversion_that_changes_the_vectors_is_not_used(folder, monkeypatch, caplog):
    monkeypatch.setitem(int8_network.PARTS, "value", int8_network.PARTS["key"])
    assert isinstance(rewritten(folder, "bert").network, FloatNetwork)
    assert "would be off by" in caplog.text


def test_without_onnx_the_encoder_still_works(folder, monkeypatch, caplog):
    monkeypatch.setitem(sys.modules, "onnx.parser", None)
    assert open_encoder(str(folder)).encode(DOCUMENTS)[:, 0].any(axis=1).all()
    assert "floating point" in caplog.text


def test_neighbouring_weights_cannot_overflow_16_bits():
    matrix = np.random.default_rng(0).normal(size=(500, 64)).astype(np.float32)
    matrix[0], matrix[1], matrix[2] = 1, -1, 0
    codes, scales = int8_layer.quantized_weights(matrix)
    assert 255 * np.abs(codes.astype(int).reshape(500, -1, 2).sum(axis=2)).max() < 2**15
    assert (np.abs(codes * scales[:, None] - matrix) <= 0.501 * scales[:, None]).all()
    assert np.abs(codes).max() == 127


def test_telemetry_is_off_before_the_runtime_loads():
    pytest.importorskip("onnx")
    script = """
import os, sys
def stop(event, arguments):
    if event == "import" and arguments[0] == "onnxruntime":
        print(os.environ.get("ORT_DISABLE_TELEMETRY"), flush=True)
        os._exit(0)
sys.addaudithook(stop)
from classifier.learning.encoders import int8_layer
int8_layer._session("", {})
"""
    environment = os.environ | {"ORT_DISABLE_TELEMETRY": "0"}
    done = subprocess.run([sys.executable, "-c", script], env=environment, capture_output=True)
    assert done.stdout.strip() == b"1"
