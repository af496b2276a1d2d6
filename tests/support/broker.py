from collections import deque
from contextlib import contextmanager

from goldsmith.celery import app


class Broker:
    """Stands in for broker and worker: a task runs as soon as it is sent, one after another."""

    def __init__(self):
        app.loader.import_default_modules()
        self.messages = deque()
        self.delivering = True

    def send_task(self, name, args, **options):
        self.messages.append((name, args))
        if self.delivering:
            self.deliver()

    def deliver(self):
        with self.held():
            while self.messages:
                name, args = self.messages.popleft()
                app.tasks[name](*args)

    @contextmanager
    def held(self):
        """No worker is running: messages gather until `deliver`."""
        before, self.delivering = self.delivering, False
        try:
            yield self
        finally:
            self.delivering = before
