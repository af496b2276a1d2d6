"""Runs any transformer with torch, in floating point: on a GPU, or where 8 bits will not do."""

import copy
from collections.abc import Iterator, Sequence
from contextlib import suppress
from typing import Any

import numpy as np

from classifier.learning.encoders.network import Ids, Marks, Sums, batches_by_length, layer_at

BATCH_TOKENS = 2048


class FloatNetwork:
    def __init__(self, model: Any, tokenizer: Any) -> None:
        self.model, self.tokenizer = model, tokenizer
        self._cut: dict[int, Any] = {}

    def sums(
        self, ids: Sequence[Ids], marks: Sequence[Marks], depths: Sequence[float]
    ) -> Iterator[tuple[int, Sums]]:
        import torch

        layers = self.model.config.num_hidden_layers
        model = self._up_to(layer_at(max(depths), layers))
        for rows in batches_by_length([len(each) for each in ids], BATCH_TOKENS):
            batch = self.tokenizer.pad({"input_ids": [ids[n] for n in rows]}, return_tensors="pt")
            groups = max(len(marks[row]) for row in rows)
            padded = np.zeros((len(rows), groups, len(ids[rows[0]])), np.float32)
            for place, row in enumerate(rows):
                padded[place, : len(marks[row]), : len(ids[row])] = marks[row]
            with torch.inference_mode():
                states = model(**batch.to(model.device), output_hidden_states=True).hidden_states
                whole = len(states) - 1 if model is self.model else layers
                weights = torch.from_numpy(padded).to(model.device)
                found = [weights @ states[layer_at(depth, whole)].float() for depth in depths]
                sums = torch.stack(found, dim=1).cpu().numpy()
            del states, found  # or they would be held while the next batch runs
            for row, each in zip(rows, sums, strict=True):
                yield row, each[:, : len(marks[row])]

    def _up_to(self, kept: int) -> Any:
        """A view of the model that stops after so many layers, if it can be cut, to save time."""
        import torch

        layers = self.model.config.num_hidden_layers
        if kept == layers or kept in self._cut:
            return self._cut.get(kept, self.model)
        model = copy.deepcopy(self.model, {id(each): each for each in self.model.parameters()})
        trial = self.tokenizer(["a trial"], return_tensors="pt", return_token_type_ids=False)

        def states(model: Any) -> Any:
            with torch.inference_mode():
                found = model(**trial.to(model.device), output_hidden_states=True)
            return found.hidden_states[kept]

        with suppress(Exception):  # each architecture that cannot be cut fails in a way of its own
            for module in list(model.modules()):
                if isinstance(module, torch.nn.ModuleList) and len(module) == layers:
                    del module[kept:]
            model.config.num_hidden_layers = kept
            if torch.equal(states(model), states(self.model)):
                self._cut[kept] = model
        return self._cut.setdefault(kept, self.model)
