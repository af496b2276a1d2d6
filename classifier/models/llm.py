"""Language models: the site's services, and a project's prompts with their runs and replies."""

from django.db import models

from annotation.models import Item, Job, Model


class Service(models.Model):
    """A server that speaks OpenAI's chat protocol. Only an admin adds or changes one."""

    name = models.CharField(max_length=60, unique=True)
    address = models.CharField(max_length=500)
    encrypted_key = models.TextField(blank=True)  # see `workflow.llm.services`
    currency = models.CharField(max_length=8, default="USD")
    concurrency = models.PositiveIntegerField(default=4)  # requests at once, in one run
    timeout = models.FloatField(default=120)  # seconds

    class Meta:
        ordering = ["name"]


class ServiceModel(models.Model):
    """A model that a service offers. Prices are for a million tokens."""

    service = models.ForeignKey(Service, models.CASCADE, related_name="models")
    name = models.CharField(max_length=200)  # as the service knows it
    input_price = models.FloatField(default=0)
    output_price = models.FloatField(default=0)
    context_tokens = models.PositiveIntegerField(null=True)
    reasoning_tokens = models.PositiveIntegerField(default=0)
    passed = models.BooleanField(null=True)  # its latest test; null if it has had none
    test_result = models.TextField(blank=True)

    class Meta:
        ordering = ["service__name", "name"]
        constraints = [models.UniqueConstraint(fields=["service", "name"], name="one_offer")]


class Prompt(models.Model):
    """All that makes a language model one Model. It never changes."""

    model = models.OneToOneField(Model, models.CASCADE, primary_key=True, related_name="prompt")
    service_model = models.ForeignKey(ServiceModel, models.SET_NULL, null=True, related_name="+")
    model_name = models.CharField(max_length=200)  # outlasts `service_model`
    guideline_version = models.PositiveIntegerField()  # 0 for none
    questions = models.JSONField()  # each `QuestionSpec` as it stood
    instructions = models.TextField(blank=True)
    examples = models.JSONField()  # [item's key, its gold by question id]
    temperature = models.FloatField()
    digest = models.CharField(max_length=64)  # of all the above
    saw_test = models.BooleanField(default=False)  # its look at the test items has been counted
    created_at = models.DateTimeField(auto_now_add=True)


class PromptRun(models.Model):
    """One pass of a prompt over some items, with all that it was sent and what it cost."""

    prompt = models.ForeignKey(Prompt, models.CASCADE, related_name="runs")
    job = models.OneToOneField(Job, models.CASCADE, related_name="+")
    items = models.CharField(max_length=16)  # a key of `workflow.llm.selections.SCOPES`
    pilot = models.PositiveIntegerField(null=True)  # the round's number
    retry = models.BooleanField()  # earlier abstentions are asked again
    address = models.CharField(max_length=500)  # where the lead agreed to send the texts
    input_price = models.FloatField()
    output_price = models.FloatField()
    currency = models.CharField(max_length=8)
    budget = models.FloatField()
    planned = models.PositiveIntegerField()
    system_message = models.TextField(blank=True)
    settings = models.JSONField(default=dict)  # those in effect, as the service took them
    spent = models.FloatField(default=0)
    reserved = models.FloatField(default=0)  # the most that the requests under way can cost
    input_tokens = models.PositiveBigIntegerField(default=0)
    output_tokens = models.PositiveBigIntegerField(default=0)
    answered = models.PositiveIntegerField(default=0)
    abstained = models.PositiveIntegerField(default=0)  # on at least one question
    cached = models.PositiveIntegerField(default=0)  # of both, those that took no request


class Reply(models.Model):
    """What a prompt got for one item. The answers in it are also in the store of predictions."""

    prompt = models.ForeignKey(Prompt, models.CASCADE, related_name="replies", db_index=False)
    item = models.ForeignKey(Item, models.CASCADE, related_name="+")
    run = models.ForeignKey(PromptRun, models.CASCADE, related_name="+")
    text_digest = models.BigIntegerField()  # the item's. If that has changed, the reply is void.
    request_digest = models.CharField(max_length=64)  # the key of the cache
    content = models.TextField()  # as the model wrote it
    readings = models.JSONField()  # by question id, the fields of a `Reading`
    abstained = models.BooleanField()  # on at least one question
    final = models.BooleanField()  # false if the model never got to reply, so the next run asks

    class Meta:
        constraints = [models.UniqueConstraint(fields=["prompt", "item"], name="one_reply")]
        indexes = [
            models.Index(fields=["prompt", "request_digest"], name="reply_by_request"),
            models.Index(
                fields=["prompt", "id"], condition=models.Q(abstained=True), name="abstentions"
            ),
        ]
