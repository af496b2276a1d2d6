TABLE = """
anyone     GET reference/
admin      GET people/activity/ | GET api/v1/account-events/
admin      DELETE api/v1/users/<username>/tokens/
"""


def route_values(team, world):
    return {}


def page_values(lead, api, values, hostile):
    return {}
