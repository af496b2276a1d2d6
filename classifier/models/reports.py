"""What is found out about a run: its scores, and what a lead does with them."""
