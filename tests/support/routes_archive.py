TABLE = """
lead       POST,DELETE A/archive/ | POST A/deletion/
"""


def route_values(team, world):
    return {}


def page_values(lead, api, values, hostile):
    return {}
