"""The services that an admin has connected, their models, and their keys.

A key is stored encrypted under the site's secret key, which no backup holds. It is encrypted
together with its address, so it cannot be used for another.
"""

import time
from contextlib import closing
from typing import Any

from django.contrib.auth.models import User
from django.db import transaction
from django.db.models import QuerySet

from annotation.access import require_admin
from annotation.errors import Conflict, Invalid, NotFound
from annotation.kinds import DEFAULT_KIND, LabelSpec, Passage, QuestionSpec
from annotation.models import EventKind
from annotation.workflow.accounts import account_log
from annotation.workflow.core import encryption, outside_addresses
from classifier.learning.llm import replies
from classifier.learning.llm.client import Busy, ChatClient, ChatConnection, NoReply, ServiceError
from classifier.learning.llm.dialects import FORMATS
from classifier.learning.llm.prompts import PromptItem, PromptTemplate
from classifier.models.llm import Service, ServiceModel

PURPOSE = "keys of language model services"
TEST_LABELS = (LabelSpec("1", "positive"), LabelSpec("2", "negative"))
TEST_QUESTION = QuestionSpec(
    "0", "sentiment", DEFAULT_KIND, "How does the writer feel?", TEST_LABELS
)
TEST_TEXT = "The soup was wonderful."
TEST_SECONDS = 60  # at most, since the admin's request waits


def all_services(admin: User) -> QuerySet[Service]:
    require_admin(admin)
    return Service.objects.prefetch_related("models").order_by("name")


def offered() -> QuerySet[ServiceModel]:
    """What leads choose among."""
    return ServiceModel.objects.select_related("service")


def add(admin: User, name: str, address: str, key: str = "", **settings: Any) -> Service:
    require_admin(admin)
    service = Service(name=name, address=_checked_address(address), **settings)
    service.encrypted_key = _encrypted(key, service.address)
    with transaction.atomic():
        _save(service)
        account_log.record(admin, EventKind.SERVICE_ADDED, service=name, address=service.address)
    return service


def change(
    admin: User, service: int, key: str = "", remove_key: bool = False, **settings: Any
) -> Service:
    with transaction.atomic():
        found = access_service(admin, service)
        if "address" in settings:
            settings["address"] = _checked_address(settings["address"])
        changed = [name for name, value in settings.items() if getattr(found, name) != value]
        if "address" in changed and found.encrypted_key and not (key or remove_key):
            raise Invalid("key", "A key never follows to a new address. Enter it, or remove it.")
        vars(found).update(settings)
        if key or remove_key:
            found.encrypted_key = _encrypted(key, found.address)
            changed.append("key")
        _save(found)
        if {"address", "key"} & set(changed):
            found.models.update(passed=None, test_result="")
        if changed:
            about = {"service": found.name, "address": found.address, "settings": changed}
            account_log.record(admin, EventKind.SERVICE_CHANGED, **about)
    return found


def remove(admin: User, service: int) -> None:
    """Projects keep what its models have answered. A run under way stops."""
    with transaction.atomic():
        found = access_service(admin, service)
        account_log.record(admin, EventKind.SERVICE_REMOVED, service=found.name)
        found.delete()


def save_model(admin: User, service: int, name: str, **settings: Any) -> ServiceModel:
    """Add the model of this name, or change its prices and limits."""
    with transaction.atomic():
        found = access_service(admin, service)
        model, _ = found.models.update_or_create(name=name, defaults=settings)
        account_log.record(admin, EventKind.SERVICE_MODEL_SAVED, model=name, service=found.name)
    return model


def remove_model(admin: User, service: int, model: int) -> None:
    with transaction.atomic():
        found = _access_model(admin, service, model)
        about = {"model": found.name, "service": found.service.name}
        account_log.record(admin, EventKind.SERVICE_MODEL_REMOVED, **about)
        found.delete()


def test(admin: User, service: int, model: int) -> ServiceModel:
    """Ask about one made-up text, in the way that a run would."""
    found = _access_model(admin, service, model)
    found.service.timeout = min(found.service.timeout, TEST_SECONDS)
    try:
        found.passed, found.test_result = _try(connection(found))
    except (Conflict, ServiceError, Busy, NoReply) as error:
        found.passed, found.test_result = False, str(error)
    offered().filter(pk=model).update(passed=found.passed, test_result=found.test_result)
    return found


def _try(to: ChatConnection) -> tuple[bool, str]:
    request = PromptTemplate((TEST_QUESTION,)).request(PromptItem(Passage(TEST_TEXT)))
    with closing(ChatClient(to)) as client:
        began = time.monotonic()
        completion = client.complete(request)
    reading, seconds = replies.read(completion, request)["0"], time.monotonic() - began
    if reading.abstention == replies.Abstention.CUT_OFF:
        return False, "The reply was cut off. If the model thinks first, give it reasoning tokens."
    if reading.abstention:
        return False, f"{reading.title}. {reading.reason}".strip()
    notes = [
        f"It answered in {seconds:.1f} s.",
        "It takes a JSON schema."
        if client.dialect.format in FORMATS[:2]
        else "It takes no JSON schema, so more replies may be invalid.",
        "It gives log probabilities."
        if reading.confidence is not None
        else "It gives no log probabilities, so its answers have no confidence.",
    ]
    if completion.usage is None:
        notes.append("It does not count tokens, so each request is put down at its highest cost.")
    return True, " ".join(notes)


def connection(model: ServiceModel) -> ChatConnection:
    service = model.service
    if (key := _decrypted(service)) is None:
        raise Conflict(
            f"The key of “{service.name}” cannot be read, as the site's secret key has changed. "
            "An admin must enter it again."
        )
    limits = (service.timeout, model.context_tokens, model.reasoning_tokens)
    return ChatConnection(service.address, model.name, key, *limits)


def key_state(service: Service) -> str:
    key = _decrypted(service)
    return "unreadable" if key is None else "stored" if key else "none"


def _encrypted(key: str, address: str) -> str:
    if not all("!" <= character <= "~" for character in key):
        raise Invalid("key", "A key has only ASCII letters, digits and signs. Copy it again.")
    return key and encryption.encrypt(PURPOSE, [address, key])


def _decrypted(service: Service) -> str | None:
    if not service.encrypted_key:
        return ""
    address, key = encryption.decrypt(PURPOSE, service.encrypted_key) or (None, None)
    return key if address == service.address else None


def _checked_address(address: str) -> str:
    """Leads are shown the address, so it may hold nothing secret."""
    parts = outside_addresses.parse(address, example="https://api.openai.com/v1")
    if "@" in parts.netloc or "?" in address or "#" in address:
        raise Invalid(
            "address",
            "The address may hold no password, “?” or “#”. For Azure, give the one that ends in "
            "/openai/v1.",
        )
    return parts.geturl().rstrip("/").removesuffix("/chat/completions")


def _save(service: Service) -> None:
    if Service.objects.filter(name=service.name).exclude(pk=service.pk).exists():
        raise Invalid("name", "Another service has this name.")
    service.save()


def access_service(admin: User, service: int) -> Service:
    require_admin(admin)
    if found := Service.objects.filter(pk=service).first():
        return found
    raise NotFound("There is no such service.")


def _access_model(admin: User, service: int, model: int) -> ServiceModel:
    if found := access_service(admin, service).models.filter(pk=model).first():
        return found
    raise NotFound("This service has no such model.")
