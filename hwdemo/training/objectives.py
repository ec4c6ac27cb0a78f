"""From a training step's rows to its loss: the network's own, or the adversarial one of our hardened model."""

import math
from collections.abc import Mapping, Sequence
from functools import lru_cache
from itertools import accumulate, groupby

import numpy as np
import torch
import torch.nn.functional as F
from numpy.random import Generator
from torch import Tensor, nn

from hwdemo.core import Edit, Input, apply_edits
from hwdemo.models.defence import DefendedBert
from hwdemo.models.tokenizer import Batch
from hwdemo.text.lexicon import every_synonym, similar_words
from hwdemo.text.restoration import Restoration
from hwdemo.text.typos import SHORT, random_typo
from hwdemo.text.word_counts import LEFT_ALONE
from hwdemo.text.words import Word, is_plain, split_words

CLEAN_WEIGHT = 0.4
EDITED_SHARE = (0.15, 0.7)  # the range of the share of editable words to change, drawn for each text
CANDIDATES = 12  # WordNet's synonyms that are compared for each word
GUESSED, SIMILAR = 4, 3  # further candidates: the language model's synonyms, and words of similar sense


class Objective(nn.Module):
    """The network's own loss, on the texts as the model reads them."""

    def __init__(self, network: DefendedBert) -> None:
        super().__init__()
        self.network, self.tokenizer, self.rewrite = network, network.tokenizer, network.rewrite

    def batch(self, texts: Sequence[Input], rng: Generator) -> Batch:
        read = self.rewrite(texts, [rng] * len(texts)) if self.rewrite else texts
        return self.tokenizer.batch(list(map(self.tokenizer.encode, read)), self.network.bert.words.weight.device)

    def forward(self, texts: Sequence[Input], labels: np.ndarray, rng: Generator) -> Tensor:
        batch = self.batch(texts, rng)
        return self.network(batch, [rng] * len(texts), batch.to_device(labels)).loss


class AdversarialObjective(Objective):
    """Cross-entropy on each text and on an edited copy, plus the KL between their outputs. Both are restored first."""

    rewrite: Restoration

    def __init__(self, network: DefendedBert, guessed: Mapping[str, Sequence[str]]) -> None:
        """`guessed` has the language model's synonyms for each word."""
        super().__init__(network)
        self.guessed, self.read = guessed, lru_cache(2**18)(self._read)

    def forward(self, texts: Sequence[Input], labels: np.ndarray, rng: Generator) -> Tensor:
        bert, batch = self.network.bert, self.batch(texts, rng)
        embedded, targets = bert.words(batch.input_ids).requires_grad_(), batch.to_device(labels)
        clean = bert.classify(embedded, batch)
        clean_loss = F.cross_entropy(clean, targets)
        # One backward pass gives both the gradient that ranks the edits and that of the clean loss for the weights.
        # `linear` has the latter as its own gradient, so the caller's backward pass need not repeat the work.
        weights = [weight for weight in bert.parameters() if weight.requires_grad]
        grad, *gradients = torch.autograd.grad(clean_loss, [embedded, *weights], allow_unused=True)
        used = [(weight, gradient) for weight, gradient in zip(weights, gradients, strict=True) if gradient is not None]
        linear = torch.stack([(weight * gradient).sum() for weight, gradient in used]).sum()
        clean_loss = clean_loss.detach() + (linear - linear.detach())

        edited = self.batch(self.edit(texts, batch, grad, rng), rng)
        log_p = bert.classify(bert.words(edited.input_ids), edited).log_softmax(dim=-1)
        consistency = F.kl_div(log_p, clean.detach().softmax(dim=-1), reduction="batchmean")
        return CLEAN_WEIGHT * clean_loss + (1 - CLEAN_WEIGHT) * (F.nll_loss(log_p, targets) + consistency)

    @torch.no_grad()
    def edit(self, texts: Sequence[Input], batch: Batch, grad: Tensor, rng: Generator) -> list[Input]:
        """Make the edits that raise the loss most, to first order. `grad` is its gradient for each token embedding."""
        edited = []
        for text, text_grad in zip(texts, grad.float().split(batch.lengths), strict=True):
            gains = self._gains(text, batch, text_grad, rng)
            best = [max(own, key=gains.__getitem__) for _, own in groupby(gains, lambda edit: edit.start)]
            count = math.ceil(rng.uniform(*EDITED_SHARE) * len(best))
            edits = sorted(best, key=gains.__getitem__, reverse=True)[:count]
            edited.append(self.tokenizer.truncate(text._replace(text=apply_edits(text.text, edits))))
        return edited

    def _gains(self, text: Input, batch: Batch, grad: Tensor, rng: Generator) -> dict[Edit, float]:
        """Each candidate edit's first-order gain in loss: the change in mean embedding, dotted with the gradient."""
        embeddings = self.network.bert.words.weight
        (restored,), premise = self.rewrite.restore([text]), self.rewrite([text])[0].premise
        edits, gains = [], []
        for word in split_words(text.text):
            if others := self._candidates(word, rng):
                before = apply_edits(text.text[: word.start], [edit for edit in restored if edit.end <= word.start])
                start = len(self.tokenizer.encode(Input(before, premise))) - 1
                readings = [self.read(key) for key in (word.key, *others)]
                starts = np.array([0, *accumulate(map(len, readings[:-1]))])
                means = F.embedding_bag(batch.to_device(np.concatenate(readings)), embeddings, batch.to_device(starts))
                gains.append((means[1:] - means[0]) @ grad[start : start + len(readings[0])].sum(dim=0))
                edits += [Edit(*word, other) for other in others]
        return dict(zip(edits, torch.cat(gains).tolist(), strict=True)) if edits else {}

    def _candidates(self, word: Word, rng: Generator) -> list[str]:
        """A random few of the edits that restoration would miss without their context."""
        if word.key in LEFT_ALONE or not is_plain(word) or len(word.key) < 3:
            return []
        typo = random_typo(word.key, rng)
        found = []
        for others, limit in (
            (every_synonym(word.key), CANDIDATES),
            (similar_words(word.key), SIMILAR),
            (self.guessed.get(word.key, ()), GUESSED),
            ([random_typo(typo, rng) if len(word.key) > SHORT else typo], 1),
        ):
            surviving = [other for other in others if self.read(other) != self.read(word.key)]
            found += [surviving[i] for i in rng.permutation(len(surviving))[:limit]]
        return found

    def _read(self, words: str) -> tuple[int, ...]:
        return tuple(self.tokenizer.encode(Input(self.rewrite.guess(words)))[1:-1])
