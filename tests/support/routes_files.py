TABLE = """
lead       POST A/uploads/ | GET A/uploads/<upload>/ | POST A/uploads/<upload>/items/
lead       DELETE A/imports/<source>/ | GET P/uploads/<upload>/ | GET P/uploads/<upload>/items/
"""


def route_values(team, world):
    """More path values for test_every_route. `world` holds the present ones."""
    return {"upload": team.project.uploads.earliest("pk").pk}


def page_values(lead, api, values, hostile):
    """Fills the project further for test_accessibility, and gives more path values."""
    return {"upload": lead.api.get(f"{api}imports/")["results"][-1]["upload"]}
