TABLE = """
lead       GET P/model/settings/ | POST A/model/<question>/embeddings/
"""


def route_values(team, world):
    return {}


def page_values(lead, api, values, hostile):
    return {}
