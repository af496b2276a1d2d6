"""How the simulated annotators answer, and what they and their lead write about hard cases."""

from dataclasses import dataclass
from random import Random

from goldsmith.demo.comments.corpus import Review

NEIGHBOURS = {
    "positive": ("mixed", "neutral"),
    "negative": ("mixed", "neutral"),
    "mixed": ("positive", "negative"),
    "neutral": ("positive", "negative"),
}

COMMENTS = {
    "contrast": "There is praise and a complaint here. Is it {first} or {second}?",
    "fact": "This states a fact and names no feeling. Is it {first} or {second}?",
    "faint": "This is lukewarm at best. Is it {first} or {second}?",
    "sarcasm": "This may be sarcastic. Do we label the words or the meaning?",
    "open": "I can read this as {first} or as {second}, and the guidelines do not settle it.",
}
RULES = {
    "contrast": "Follow the stronger side, and keep mixed for when neither side is minor.",
    "fact": "A fact takes the feeling that nearly any guest would have about it.",
    "faint": "Faint praise is neutral unless something else tips it.",
    "sarcasm": "Label what the guest means, even when the words say the opposite.",
    "open": "Both readings are fair, so take the likelier one.",
    "": "The comment is plain once read in full.",
}


@dataclass(frozen=True)
class SimulatedAnnotator:
    """`habits` are the hard cases that they read the other way until the guidelines cover them."""

    habits: tuple[str, ...]
    slips: float  # the share of plain texts that they get wrong under the first guidelines
    pace: float  # seconds per word

    def answer(self, review: Review, guidelines: int, rng: Random) -> str:
        if review.doubt and rng.random() < self._chance_of_other(review.doubt, guidelines):
            return review.other
        if not review.doubt and rng.random() < self.slips / (1 if guidelines == 1 else 4):
            return rng.choice(NEIGHBOURS[review.sentiment])
        return review.sentiment

    def _chance_of_other(self, doubt: str, guidelines: int) -> float:
        if doubt == "open":  # no guideline helps here
            return 0.4
        if guidelines == 1:
            return 0.9 if doubt in self.habits else 0.1
        return 0.2 if doubt in self.habits else 0.05

    def seconds(self, review: Review, rng: Random) -> float:
        reading = 1.5 + self.pace * len(review.text.split()) + (3 if review.doubt else 0)
        return round(reading * rng.lognormvariate(0, 0.3), 1)


READERS = {
    "sim-1": SimulatedAnnotator(("contrast",), slips=0.08, pace=0.25),
    "sim-2": SimulatedAnnotator(("fact", "sarcasm"), slips=0.11, pace=0.2),
    "sim-3": SimulatedAnnotator(("faint", "sarcasm"), slips=0.14, pace=0.15),
}
MODEL = SimulatedAnnotator(("faint",), slips=0.1, pace=0)


def comment(review: Review, guidelines: int, rng: Random) -> str:
    """A flag's comment, or "" for no flag. Revised guidelines leave less to ask."""
    chance = 0.15 if guidelines == 1 or review.doubt == "open" else 0.03
    if not review.doubt or rng.random() >= chance:
        return ""
    first, second = sorted([review.sentiment, review.other])
    return COMMENTS[review.doubt].format(first=first, second=second)


def reply(review: Review) -> str:
    return f"{RULES[review.doubt]} This one is {review.sentiment}."
