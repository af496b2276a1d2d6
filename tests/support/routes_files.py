TABLE = """
lead       POST A/uploads/ | GET A/uploads/<upload>/ | GET,POST A/uploads/<upload>/items/
lead       GET A/imports/<source>/rejected/
lead       DELETE A/imports/<source>/ | GET P/uploads/<upload>/ | GET P/uploads/<upload>/items/
"""


def route_values(team, world):
    """More path values for test_every_route. `world` holds the present ones."""
    team.upload("id,text\nempty,\n", "bad.csv")
    source = team.project.imports.latest("pk")
    return {"source": source.pk, "upload": team.project.uploads.earliest("pk").pk}


def page_values(lead, api, values, hostile):
    """Fills the project further for test_accessibility, and gives more path values."""
    return {"upload": lead.api.get(f"{api}imports/")["results"][-1]["upload"]}
