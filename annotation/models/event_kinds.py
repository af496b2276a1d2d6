"""Every kind of event, with the sentence that shows it after its actor's name.

An event stores its kind's name in lower case, and the fields that the sentence names. So a sentence
may be reworded at any time, while renaming a kind or a field needs a migration.
"""

from enum import Enum, unique
from string import Formatter
from typing import Any

from annotation.stats.wording import count


class _Wording(Formatter):
    """Lists are joined by commas. The formats `count`, `or`, `if` and `words` are our own."""

    def format_field(self, value: Any, format_spec: str) -> str:
        value = ", ".join(map(str, value)) if isinstance(value, list) else value
        match format_spec.partition(" "):
            case "count", _, noun:
                return count(value, noun)
            case "or", _, otherwise:
                return str(value or otherwise)
            case "if", _, lead_in:
                return f"{lead_in}{value}" if value else ""
            case "words", _, _:
                return str(value).replace("_", " ")
        return format(value, format_spec)


@unique
class EventKind(Enum):
    @property
    def key(self) -> str:
        return self.name.lower()

    @property
    def fields(self) -> set[str]:
        return {name for _, name, _, _ in Formatter().parse(self.value) if name}

    def sentence(self, fields: dict[str, Any]) -> str:
        return _Wording().format(self.value, **fields)

    NOTE = "{text}"  # what version 0.1.0 recorded, which stored only the sentence

    # The project and its team
    PROJECT_CREATED = "created the project"
    PROJECT_CHANGED = "set {setting:words} to “{value}”"
    DISPLAY_CHANGED = "changed how items are shown"
    PROJECT_ARCHIVED = "archived the project"
    PROJECT_REOPENED = "reopened the project"
    MEMBER_ADDED = "added {member} as {role}"
    MEMBER_JOINED = "joined as {role} by an invite link"
    ROLE_CHANGED = "made {member} {role}"
    QUOTA_CHANGED = "set the quota of {member} to {quota:or no limit}"
    MEMBER_REMOVED = "removed {member} from the team"
    INVITE_MADE = "made an invite link for {uses} as {role}"
    INVITE_REVOKED = "revoked an invite link"
    JOB_CANCELLED = "cancelled the job “{job}”"
    JOB_RETRIED = "tried the job “{job}” again"
    FILE_DOWNLOADED = "downloaded {file}"

    # Questions, labels and guidelines
    QUESTION_ADDED = "added the question “{question}”"
    QUESTION_EDITED = "edited the question “{question}”"
    QUESTION_REMOVED = "removed the question “{question}”"
    LABEL_EDITED = "edited the label “{label}”"
    LABEL_RENAMED = "renamed the label “{label}” to “{name}”"
    LABEL_MOVED = "moved the label “{label}” under “{parent}”"
    LABEL_MOVED_TO_TOP = "moved the label “{label}” to the top level"
    CODEBOOK_IMPORTED = "imported a codebook of {labels:count label} for “{question}” from {file}"
    LABEL_RETIRED = "retired the label “{label}”"
    LABEL_RESTORED = "restored the label “{label}”"
    LABEL_MERGED = "merged the label “{label}” into “{into}”"
    LABEL_UNMERGED = "undid the merge of the label “{label}”"
    # `what` is "relation", "attribute" or "value".
    EXTRA_LABEL_EDITED = "edited the {what} “{label}”"
    EXTRA_LABEL_RENAMED = "renamed the {what} “{label}” to “{name}”"
    EXTRA_LABEL_RETIRED = "retired the {what} “{label}”"
    EXTRA_LABEL_RESTORED = "restored the {what} “{label}”"
    EXTRA_LABEL_MERGED = "merged the {what} “{label}” into “{into}”"
    EXTRA_LABEL_UNMERGED = "undid the merge of the {what} “{label}”"
    SENSES_IMPORTED = "added {added:count sense} and updated {updated:,} from {origin}"
    GUIDELINES_DRAFTED = "edited the draft of the guidelines"
    GUIDELINES_PUBLISHED = "published version {version} of the guidelines"
    ITEM_QUOTED = "quoted the item in the guidelines"
    ITEM_UNQUOTED = "left the item out of the guidelines after all"

    # Files and items
    FILE_DROPPED = "began with a dropped file"
    FILE_UPLOADED = "uploaded {file}"
    IMPORT_STARTED = "started to import {file}"
    ITEMS_IMPORTED = "imported {items:count item} from {file}"
    GOLD_IMPORTED = "imported {labels:count gold label} and {items:count item} from {file}"
    JUDGMENTS_IMPORTED = (
        "imported {judgments:count judgment} by {annotators:count annotator} from {file}"
    )
    PREDICTIONS_IMPORTED = "imported {predictions:count prediction} from {file}"
    IMPORT_UNDONE = "undid the import of {file}"
    TEXTS_REPLACED = "excluded {texts:count whole text} in favour of their occurrences"
    ITEM_EXCLUDED = "excluded the item{reason:if : }"
    UPDATE_STARTED = "started to update items from {file}"
    ITEMS_UPDATED = "updated {items:count item}{file:if  from }"
    BULK_ACTION_STARTED = "started {doing} {items:count item}{note:if : }"
    VIEW_SAVED = "saved the view “{name}”"
    VIEW_DELETED = "deleted the view “{name}”"
    ITEM_RESTORED = "brought the item back{reason:if : }"

    # Rounds and annotators
    ROUND_OPENED = (
        "opened round {round} ({purpose}) with overlap {overlap}"
        "{max_overlap:if , and tie-breaks up to }"
    )
    ROUND_ASSIGNED = "gave round {round} to {people:or everyone}"
    ROUND_CHANGED = "set the {setting:words} of round {round} to {value}"
    PILOT_DECIDED = "decided “{decision}” on round {round}"
    ROUND_CUT_SHORT = "settled {items:count item} of round {round} with the answers at hand"
    FLAG_CLOSED = "closed a flag of {member}"
    ANSWER_SENT_BACK = "sent an answer back to {member}"
    SENDING_BACK_WITHDRAWN = "no longer asks {member} to look at their answer again"
    STUDY_SAVED = "saved the study link"
    STUDY_CLOSED = "closed the study link"
    STUDY_LINK_REPLACED = "replaced the study link"
    CONSENT_WITHDRAWN = "withdrew the consent of {member}, which erased their answers"
    SCREENING_CHANGED = "set {setting} to {value}"
    QUIZ_REOPENED = "gave {member} another attempt at the quiz"
    QUIZ_WAIVED = "waived the quiz for {member}"
    QUIZ_REQUIRED = "required the quiz for {member}"
    MEMBER_PAUSED = "paused {member}"
    MEMBER_RESUMED = "resumed {member}"
    WORK_SET_ASIDE = "set aside the work of {member}"
    WORK_RESTORED = "restored the work of {member}"
    REFERENCE_MARKED = "made the item a {purpose}"
    REFERENCES_MARKED = "marked {items:count item} as {purpose}s"
    REFERENCE_REMOVED = "stopped using the item as a {purpose}"

    # Gold
    ITEM_ADJUDICATED = "ruled on the item"
    RULING_UNDONE = "undid their ruling"
    RULING_WITHDRAWN = "withdrew the adjudication"
    GOLD_SENT_BACK = "sent {items:count item} back to adjudication for “{question}”"
    GOLD_TAKEN_BACK = "took {items:count item} out of adjudication for “{question}”"
    AUDIT_DRAWN = "drew {items:count item} to audit “{question}”"
    AUDIT_JUDGED = "judged the item in an audit"
    AUDIT_JUDGMENT_UNDONE = "took back their judgment in an audit"
    RULE_SET = "set the rule on “{field}” for “{question}”"
    RULE_REMOVED = "removed the rule on “{field}” for “{question}”"
    PEOPLE_ASKED = "had people label the items with gold from {source}"
    PEOPLE_SPARED = "spared people the items with gold from {source}"
    SPOT_CHECK_DRAWN = "drew {items:count item} to check {source}"

    # Models
    MODEL_CHANGED = "set the model for “{question}”: {changes}"
    ENCODER_CHOSEN = "chose the encoder {encoder}"
    ENCODING_STARTED = "had the items encoded again"
    TRAINING_STARTED = "had the model for “{question}” trained again"
    CURVE_STARTED = "had the learning curve for “{question}” drawn again"
    MODEL_PINNED = "let {model} suggest for “{question}”"
    SUGGESTIONS_ON = "turned on the {model} as suggestions for “{question}”"
    SUGGESTIONS_OFF = "turned off the suggestions for “{question}”"
    THRESHOLD_SET = "set the threshold for “{label}” to {value:.0%}"
    THRESHOLD_REMOVED = "removed the threshold for “{label}”"
    MODEL_LABELED = "had the model label “{question}” at {precision} precision"
    MODEL_SNAPSHOT = "had {model} label all items for the results on “{question}”"
    MODEL_LABELS_REMOVED = "removed the model’s labels for “{question}”"
    OUTSIDE_SET_ADDED = "added the external test set “{name}”"
    OUTSIDE_SET_SCORED = "had the model scored on the external test set “{name}”"
    OUTSIDE_SET_DELETED = "deleted the external test set “{name}”"
    RUN_STARTED = "started run {run}, “{name}”, for “{question}”"
    RUN_DELETED = "deleted run {run}, “{name}”, for “{question}”"
    TEST_SCORED = "scored {model} on the test items of “{question}”"
    BASELINE_LISTED = "listed run {run} as a baseline for “{question}”"
    BASELINE_WITHDRAWN = "withdrew run {run} as a baseline for “{question}”"
    PROMPT_ADDED = "added the language model “{name}”"
    PROMPT_DELETED = "deleted the language model “{name}”"
    PROMPT_RUN_STARTED = (
        "had “{name}” answer {items:count item} at {address}, with a budget of {budget}"
    )
    PROMPT_RUN_ENDED = "got {replies:count answer} from “{name}”, for {cost}"
    WORD_LIST_ADDED = "added the word list “{name}” for “{question}”"
    WORD_LIST_EDITED = "edited the word list “{name}”"
    WORD_LIST_DELETED = "deleted the word list “{name}”"
    WORD_LIST_SEEKING = "had the word list “{name}” put its matches for “{label}” first"
    WORD_LIST_STOPPED = "stopped the word list “{name}” from putting items first"
    WORD_LIST_HANDED_OVER = (
        "had the automatic model take over the search for “{label}” from “{name}”"
    )

    # Releases
    DETAILS_CHANGED = "changed the details for releases: {details}"
    SCAN_STARTED = "had the items searched for contact details and duplicates"
    WORDS_REDACTED = "redacted words in the item, for releases"
    REDACTION_UNDONE = "undid a redaction in the item"
    CONTACTS_KEPT = "kept what looks like contact details in the item"
    CONTACTS_REOPENED = "reopened the contact details in the item"
    REDACTING_STARTED = "started to redact all contact details"
    CONTACTS_REDACTED = "redacted {contacts:count contact detail}, for releases"
    EXCLUDING_STARTED = "started to exclude the items with {finding}"
    RELEASE_STARTED = "started to build version {version}"
    RELEASE_MADE = "released version {version}"

    # Accounts, in the site's own log
    ACCOUNT_ADDED = "added the account {account}{role:if  as an }"
    ACCOUNT_MADE = "made their account{role:if  as an }, by a link"
    ADMIN_MADE = "made {account} an admin"
    ADMIN_REMOVED = "took the admin role from {account}"
    ACCOUNT_BLOCKED = "blocked {account}"
    ACCOUNT_UNBLOCKED = "unblocked {account}"
    PASSWORD_LINK_MADE = "made a password link for {account}"
    PASSWORD_CHOSEN = "chose a password, by a link"
    PASSWORD_CHANGED = "changed their password"
    SIGN_IN_LINK_MADE = "made a link that signs in as {account}"
    SIGNED_IN_BY_LINK = "signed in by a link"
    SIGN_ON_ACCOUNT_MADE = "made their account, by sign-on at {issuer}"
    SIGN_ON_CONNECTED = "connected their account to sign-on at {issuer}"
    SIGN_ON_DISCONNECTED = "disconnected {account} from sign-on"
    SIGN_ON_REFUSED = "was refused at sign-on: {reason}"
    SIGNED_ON = "signed in by sign-on"
    TOKEN_MADE = "got the API token “{token}”"
    TOKEN_REVOKED = "revoked the API token “{token}”"
    TOKENS_REVOKED = "revoked all API tokens of {account}"
    SERVICE_ADDED = "added the service “{service}” at {address}"
    SERVICE_CHANGED = "changed the service “{service}” at {address}: {settings:words}"
    SERVICE_REMOVED = "removed the service “{service}”"
    SERVICE_MODEL_SAVED = "saved the model {model} of the service “{service}”"
    SERVICE_MODEL_REMOVED = "removed the model {model} of the service “{service}”"
    WEBHOOK_ADDED = "added the webhook “{webhook}” to {address}"
    WEBHOOK_CHANGED = "changed the webhook “{webhook}” to {address}: {settings:words}"
    WEBHOOK_PAUSED = "paused the webhook “{webhook}”"
    WEBHOOK_RESUMED = "resumed the webhook “{webhook}”"
    WEBHOOK_SECRET_RENEWED = "made a new secret for the webhook “{webhook}”"
    WEBHOOK_TESTED = "sent a test to the webhook “{webhook}”"
    WEBHOOK_RESENT = "sent {messages:count message} again to the webhook “{webhook}”"
    WEBHOOK_REMOVED = "deleted the webhook “{webhook}”"
    PROJECT_DELETED = "deleted the project “{project}”"
