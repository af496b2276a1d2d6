"""Finds the items that the rows of a file speak of: by id, or else by text."""

from collections import defaultdict
from collections.abc import Sequence

from django.db.models import Q

from annotation.formats.items import ItemRow
from annotation.formats.table import quoted
from annotation.kinds import BadValue
from annotation.models import Import, Item, Project
from annotation.workflow.texts import digest


class Matcher:
    """For one batch of rows. With `adds`, a row that matches nothing is a new item."""

    def __init__(
        self, project: Project, rows: Sequence[ItemRow], adds: bool, staged: Import | None
    ) -> None:
        self.adds = adds
        visible = Q(source__finished=True) | (Q(source=staged) if staged else Q())
        items = Item.objects.filter(visible, project=project, stands_in_for=None).defer("metadata")
        self._by_id = {
            item.uid: item for item in items.filter(uid__in=[r.id for r in rows if r.id])
        }
        self._by_text: dict[str, list[Item]] = defaultdict(list)
        texts = [digest(row.text) for row in rows if self._goes_by_text(row)]
        for item in items.filter(digest__in=texts):
            self._by_text[item.text].append(item)

    def _goes_by_text(self, row: ItemRow) -> bool:
        return bool(row.text) and row.id not in self._by_id and not (row.id and self.adds)

    def items(self, row: ItemRow) -> list[Item]:
        """Twins of one text all get the row's answers. Empty for a new item. Raises BadValue."""
        if item := self._by_id.get(row.id or ""):
            if row.text and item.text and row.text != item.text:
                raise BadValue(
                    f"The id {quoted(row.id)} belongs to another text, {quoted(item.text)}. "
                    "Change the id, or import without the file's ids."
                )
            return [item]
        found = self._by_text[row.text] if self._goes_by_text(row) else []
        if row.target or self.adds:
            found = [item for item in found if item.passage.target == row.target]
        if row.context or self.adds:
            found = [item for item in found if dict(item.context or ()) == row.context]
        if len({(item.passage.target, str(item.context)) for item in found}) > 1:
            raise BadValue("Several items have this text, with other targets or context. Give ids.")
        if found or (self.adds and row.text):
            return found
        if row.id:
            raise BadValue(
                f"No item has the id {quoted(row.id)}{' or this text' * bool(row.text)}."
            )
        raise BadValue("No item has exactly this text.")
