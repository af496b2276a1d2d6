"""The agreement report on one question."""

from dataclasses import asdict, dataclass
from typing import Any

import numpy as np

from annotation.stats.alpha import krippendorff_alpha
from annotation.stats.cohen import cohen_kappas
from annotation.stats.confusion import Confusion, confusion_matrix
from annotation.stats.distances import ORDERED
from annotation.stats.estimate import Estimate
from annotation.stats.fleiss import fleiss_kappa
from annotation.stats.gwet import gwet_ac
from annotation.stats.judgments import Judgments
from annotation.stats.notes import notes_on
from annotation.stats.percent import percent_agreement
from annotation.stats.verdict import Verdict, judge


@dataclass(frozen=True)
class Report:
    items: int
    annotators: int
    judgments: int
    level: str
    target: float
    coefficients: dict[str, Estimate]
    headline: Estimate
    verdict: Verdict
    notes: list[str]
    confusion: Confusion | None

    def as_json(self) -> dict[str, Any]:
        return {
            **asdict(self),
            "headline": self.headline.as_json(),
            "coefficients": {key: value.as_json() for key, value in self.coefficients.items()},
        }


def build_report(judgments: Judgments, *, level: str = "nominal", target: float = 0.8) -> Report:
    """Raises ValueError, in words for the user, if the answers do not suit the level."""
    coefficients = all_coefficients(judgments, level)
    headline = coefficients["krippendorff_alpha"]
    return Report(
        items=len(np.unique(judgments.item)),
        annotators=len(np.unique(judgments.annotator)),
        judgments=len(judgments),
        level=level,
        target=target,
        coefficients=coefficients,
        headline=headline,
        verdict=judge(headline, target, judgments.unit_name),
        notes=notes_on(judgments, coefficients),
        confusion=confusion_matrix(judgments, level),
    )


def all_coefficients(judgments: Judgments, level: str = "nominal") -> dict[str, Estimate]:
    alpha = krippendorff_alpha(judgments, level)
    weights = {"cohen_kappa": "plain"}
    if level in ORDERED:
        weights |= {"cohen_kappa_linear": "linear", "cohen_kappa_quadratic": "quadratic"}
    kappas = cohen_kappas(judgments, list(weights.values()), level)
    return {
        "krippendorff_alpha": alpha,
        **dict(zip(weights, kappas, strict=True)),
        "fleiss_kappa": fleiss_kappa(judgments),
        "gwet_ac": gwet_ac(judgments, level),
        "percent_agreement": percent_agreement(judgments),
    }
