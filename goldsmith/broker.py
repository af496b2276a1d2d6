"""The embedded broker: Kombu's SQLAlchemy transport, made fit to run for months."""

import json
from queue import Empty
from typing import Any

from kombu.transport import sqlalchemy as stock
from sqlalchemy import text

OLDEST = text(
    "SELECT message.id, payload FROM kombu_message AS message"
    " JOIN kombu_queue AS queue ON queue.id = message.queue_id"
    " WHERE queue.name = :queue AND visible ORDER BY message.id LIMIT 1"
)
DELETE = text("DELETE FROM kombu_message WHERE id = :id")


class Channel(stock.Channel):
    def _get(self, queue: str, timeout: Any = None) -> dict[str, Any]:
        """Kombu's own keeps every delivered message, and takes the write lock at every poll."""
        with self.session.bind.begin() as database:
            message = database.execute(OLDEST, {"queue": queue}).first()
            # Of several workers that see a message, the one that deletes it has it.
            if message and database.execute(DELETE, {"id": message.id}).rowcount:
                return json.loads(message.payload)
        raise Empty


class Transport(stock.Transport):
    Channel = Channel
    # Set here, as transport options are handed on to SQLAlchemy, which rejects this one.
    polling_interval = 0.1
