"""Celery tasks for what a lead does with a trained model."""
