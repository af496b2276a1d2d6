"""Steps 3 and 4: rounds, their queue, and the answers given in them."""
