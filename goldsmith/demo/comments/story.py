"""Two pilots, a main round and three kinds of model, on one question with four labels."""

from django.contrib.auth.models import User
from django.db import transaction

from annotation.errors import Refusal
from annotation.models import Import, Round
from annotation.stats.prose.verdict import Verdict
from annotation.workflow import guidelines
from annotation.workflow.adjudication import adjudicating
from annotation.workflow.agreement import pilots, reports
from annotation.workflow.annotate import answers, enrolment, flags
from annotation.workflow.imports import lifecycle
from annotation.workflow.rounds import steering
from classifier.workflow.auto import control, embedding, training
from classifier.workflow.data import encoders
from classifier.workflow.trained import schedule
from classifier.workflow.word_lists import applying, lists
from goldsmith.demo.comments import corpus, simulation
from goldsmith.demo.comments.corpus import QUESTION
from goldsmith.demo.stage import Stage, run_now

TARGET = 0.7
PILOT_SIZE = 40
PILOT_DRAWS = 10
# Items per annotator in the main round, which has an overlap of 2.
BEFORE_THE_MODEL = 150
BETWEEN_RUNS = 20
OPEN_DISPUTES = 8
OPEN_FLAGS = 4


class GuestComments(Stage):
    """The project's story so far, one method per chapter."""

    def __init__(self, user: User) -> None:
        super().__init__(
            user,
            "Guest comments",
            "demo",
            questions=[
                {"name": QUESTION, "prompt": "How does the guest feel?", "labels": corpus.LABELS}
            ],
            description="How guests feel about restaurants, cafés and small hotels.",
            target=TARGET,
            validation_share=0.05,
            test_share=0.15,  # a tenth of so few items would score the model too roughly
        )
        self.reviews = corpus.reviews()

    def play(self) -> None:
        # The answers stay behind, with the simulation.
        rows = ({"id": r.id, "text": r.text, "topic": r.topic} for r in self.reviews.values())
        mapping = {"id": "id", "text": "text", "metadata": ["topic"]}
        self.import_rows("guest-comments", rows, mapping=mapping)
        self.publish(corpus.guidelines(1))

        first, verdict = self.pilot(passes=False)
        reason = f"{verdict.sentence} The guidelines say nothing about hard cases."
        steering.decide(self.lead, first.number, Round.Decision.REVISE, reason)
        self.revise_guidelines(first)
        self.reply_to_flags(leave=0)

        second, verdict = self.pilot(passes=True)
        steering.decide(self.lead, second.number, Round.Decision.GO, verdict.sentence)

        self.open_main()
        self.label(BEFORE_THE_MODEL)
        self.adjudicate(leave=OPEN_DISPUTES)
        control.turn_on(self.lead, QUESTION, encoders.NONE)  # a demo downloads nothing
        for job in schedule.embedding_jobs(self.project):
            run_now(job, embedding.run)
        self.train()
        self.label(BETWEEN_RUNS)
        self.train()
        self.reply_to_flags(leave=OPEN_FLAGS)
        self.add_other_models()

    def pilot(self, *, passes: bool) -> tuple[Round, Verdict]:
        """The sample is random, so now and then it tells another story and is drawn again."""
        question = reports.access_question(self.project)
        for _ in range(PILOT_DRAWS):
            with transaction.atomic():
                pilot, job = steering.open_pilot(self.lead, PILOT_SIZE)
                run_now(job, enrolment.run)
                self.label(PILOT_SIZE)
                report = reports.measure(self.project, question, pilot).report
                if ((report.headline.value or 0) >= TARGET) == passes:
                    return pilot, report.verdict
                transaction.set_rollback(True)
        raise Refusal("The demo could not be built: its pilots did not go as planned.")

    def label(self, each: int) -> None:
        for member, assignment in self.turns(each):
            reader = simulation.READERS[member.name]
            review = self.reviews[assignment.entry.item.uid]
            label = reader.answer(review, member.guideline_read, self.rng)
            seconds = reader.seconds(review, self.rng)
            answers.answer(member, assignment.pk, {QUESTION: label}, seconds=seconds)
            if comment := simulation.comment(review, member.guideline_read, self.rng):
                flags.raise_flag(member, assignment.pk, comment)

    def revise_guidelines(self, pilot: Round) -> None:
        guidelines.save_draft(self.lead, corpus.guidelines(2))
        contested = (self.reviews[each.item.uid] for each in pilots.contested(pilot))
        example = max(contested, key=lambda review: review.doubt not in ("", "open"))
        text = guidelines.add_example(
            self.lead, example.id, {QUESTION: example.sentiment}, simulation.RULES[example.doubt]
        )
        note = (
            "Added rules for praise with a complaint, sarcasm, faint praise and facts that imply "
            "a feeling, and an example from the first pilot."
        )
        self.publish(text, note)

    def adjudicate(self, leave: int) -> None:
        disputed = [self.reviews[item.uid] for item in adjudicating.disputed(self.project)]
        disputed.sort(key=lambda review: bool(review.doubt))  # the hard ones are left
        for review in disputed[: len(disputed) - min(leave, len(disputed) // 2)]:
            note = simulation.RULES[review.doubt]
            adjudicating.adjudicate(self.lead, review.id, {QUESTION: review.sentiment}, note)

    def train(self) -> None:
        run_now(control.retrain(self.lead, QUESTION), training.run)

    def reply_to_flags(self, leave: int) -> None:
        for flag in list(flags.inbox(self.project, "open"))[leave:]:
            flags.close(self.lead, flag.pk, simulation.reply(self.reviews[flag.item.uid]))

    def add_other_models(self) -> None:
        """A word list, and a file of made-up predictions where a language model's would be."""
        word_list = lists.add(self.lead, corpus.WORDS, QUESTION, "Telling words")
        run_now(applying.latest_job(word_list), applying.run)
        rows = (
            {"id": review.id, QUESTION: simulation.MODEL.answer(review, 1, self.rng)}
            for review in self.reviews.values()
        )
        upload = self.upload("predictions", rows)
        job = lifecycle.start(self.lead, Import.Kind.PREDICTIONS, upload, name="Simulated model")
        run_now(job, lifecycle.run)
