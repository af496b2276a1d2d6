"""Judgments as other tools export them. Each module reads one tool and yields `Record`s."""
