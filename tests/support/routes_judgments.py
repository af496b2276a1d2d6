TABLE = """
lead       GET A/uploads/<upload>/judgments/ | POST A/uploads/<upload>/judgments/
lead       GET P/uploads/<upload>/judgments/
"""


def route_values(team, world):
    """More path values for test_every_route. `world` holds the present ones."""
    return {}


def page_values(lead, api, values, hostile):
    """Fills the project further for test_accessibility, and gives more path values."""
    return {}
