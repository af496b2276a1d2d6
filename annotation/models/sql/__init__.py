"""Plain SQL, for the few queries behind every key press, and for rows by the thousand."""
