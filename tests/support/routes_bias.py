TABLE = """
reviewer   GET A/assistance/ | GET P/assistance/
"""


def route_values(team, world):
    return {}


def page_values(lead, api, values, hostile):
    return {}
