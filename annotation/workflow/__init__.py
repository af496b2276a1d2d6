"""All writes and queries. A write authorises, validates, and commits in one transaction."""
