"""Last results of slow readings, which a large project's pages show while a job renews them."""
