"""Replies to guests: four assistants are compared and rated."""
