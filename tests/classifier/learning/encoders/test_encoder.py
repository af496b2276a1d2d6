import shutil
import sys

import numpy as np
import pytest

from classifier.learning.documents import Document
from classifier.learning.encoders import encoder
from classifier.learning.encoders.encoder import EncoderUnavailable, open_encoder, prefix_for
from classifier.learning.encoders.network import batches_by_length
from tests.classifier.encoders import WIDTH, tiny_encoder  # noqa: F401


@pytest.fixture
def folder(tiny_encoder, tmp_path):  # noqa: F811
    return shutil.copytree(tiny_encoder, tmp_path / "e5-tiny")


def test_blocks_are_the_means_of_three_layers_and_of_the_target(folder):
    import torch
    from transformers import AutoModel, AutoTokenizer

    tokens = AutoTokenizer.from_pretrained(folder)("query: the meal was", return_tensors="pt")
    with torch.no_grad():
        layers = AutoModel.from_pretrained(folder)(
            **tokens, output_hidden_states=True
        ).hidden_states
    meal = 4  # after [CLS], query, :, the
    expected = np.array([*(layers[n][0].mean(0).numpy() for n in (2, 3, 4)), layers[3][0, meal]])
    documents = [Document("a"), Document("the meal was", target=(4, 8)), Document("film " * 9999)]
    vectors = open_encoder(str(folder)).encode(documents)
    assert vectors[1] == pytest.approx(expected, abs=0.05)  # it runs in 8 bits
    assert not vectors[[0, 2], 3].any()


def test_any_text_can_be_encoded(folder):
    tiny = open_encoder(str(folder))
    assert tiny.encode([]).shape == (0, 3, WIDTH)
    vectors = tiny.encode([Document(text) for text in ("", "\ud800", "好吃 😀", "\0")])
    assert vectors.shape == (4, 3, WIDTH)
    assert np.abs(vectors).sum(axis=2).all()


def test_batches_hold_like_lengths_within_a_budget():
    assert list(batches_by_length([3, 30, 10, 0, 4, 9], 20)) == [[1], [2, 5], [4, 0]]


def test_only_e5_models_get_a_prefix():
    names = ["intfloat/e5-small-v2", "/models/multilingual-e5-base", "e5/bert", "org/base5"]
    assert list(map(prefix_for, names)) == ["query: ", "query: ", "", ""]


def refusal(name):
    with pytest.raises(EncoderUnavailable) as caught:
        open_encoder(str(name))
    return caught.value.reason, str(caught.value)


def test_without_torch_the_reason_says_what_to_install(monkeypatch):
    monkeypatch.setitem(sys.modules, "torch", None)
    reason, message = refusal("some/model")
    assert reason == "no_torch"
    assert "neural" in message


def test_pickled_weights_are_not_read(folder):
    (folder / "model.safetensors").rename(folder / "pytorch_model.bin")
    reason, message = refusal(folder)
    assert reason == "unusable"
    assert "no model.safetensors" in message


@pytest.mark.parametrize("name", ["model.safetensors", "config.json", "tokenizer.json"])
def test_a_damaged_encoder_is_unusable(folder, name):
    (folder / name).write_text("{")
    assert refusal(folder)[0] == "unusable"


def test_code_that_comes_with_a_model_is_not_run(folder):
    (folder / "own.py").write_text(f"open({str(folder / 'ran')!r}, 'w')")
    (folder / "config.json").write_text(
        '{"model_type": "own", "auto_map": {"AutoConfig": "own.C", "AutoModel": "own.M"}}'
    )
    assert refusal(folder)[0] == "unusable"
    assert not (folder / "ran").exists()


def test_the_hub_is_asked_only_for_a_model_that_is_not_cached(folder, monkeypatch):
    requests = []

    def snapshot_download(name, local_files_only=False, **_):
        if not local_files_only:
            requests.append(name)
        if name != "org/cached":
            raise OSError
        return str(folder)

    monkeypatch.setattr("huggingface_hub.snapshot_download", snapshot_download)
    assert encoder.locate("org/cached") == folder
    assert refusal("org/missing")[0] == "no_download"
    assert refusal(folder / "missing")[0] == "unusable"
    assert requests == ["org/missing"]
