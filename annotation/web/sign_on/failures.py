"""How the way to the provider and back can fail."""


class SignOnFailure(Exception):
    """`title` and `advice` are for the person. The exception's text is the cause, for the log."""

    status: int
    title: str
    advice: str


class ProviderDown(SignOnFailure):
    status = 503
    title = "The sign-on service does not answer"
    advice = "Try again in a few minutes. If it lasts, tell an admin: the server’s log says why."


class BadReply(SignOnFailure):
    status = 400
    title = "The sign-on service’s reply was not accepted"
    advice = "Try again. If it happens again, tell an admin: the server’s log says why."


class Cancelled(SignOnFailure):
    status = 400
    title = "Signing in was cancelled"
    advice = "You cancelled, or the sign-on service does not let you use this site."


class Expired(SignOnFailure):
    status = 400
    title = "This sign-in is over"
    advice = (
        "It was finished already, took more than ten minutes, or began in another browser. "
        "Cookies must be allowed for this site."
    )
