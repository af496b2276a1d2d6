"""A run's scores in plain words."""

from annotation.stats.wording import count, percent
from classifier.models import Run


def summary(run: Run) -> str:
    accuracy, baseline = run.estimates["accuracy"], run.estimates["baseline"]
    learned = f"The model has learned from {count(run.train_items, 'gold item')}"
    if accuracy.value is None or accuracy.low is None or accuracy.high is None:
        return f"{learned}. It cannot be scored, as {accuracy.reason}."
    guess = baseline.value or 0
    rival = f"always giving the commonest label ({percent(guess)})"
    if accuracy.value <= guess:
        verdict = f"That is no better than {rival}."
    elif accuracy.low > (baseline.high or 0):
        verdict = f"That is clearly better than {rival}."
    else:
        verdict = f"That looks better than {rival}, but more test items are needed to be sure."
    return (
        f"{learned} and is right on {percent(accuracy.value)} of {count(accuracy.n, 'test item')} "
        f"(95% interval {percent(accuracy.low)} to {percent(accuracy.high)}). {verdict}"
    )
