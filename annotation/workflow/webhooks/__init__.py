"""Webhooks: setting them up, and sending what `annotation.announcements` has queued."""
