"""How a feature declines a request."""


class Refused(Exception):
    """Its message is shown to the user as it is, and says what to do."""

    status = 2  # With which a command exits.
