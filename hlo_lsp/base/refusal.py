"""How a feature declines a request."""

from collections.abc import Sequence


class Refused(Exception):
    """Its message is shown to the user as it is, and says what to do."""

    status = 2  # With which a command exits.
    details: Sequence[str] = ()  # Lines that follow the message, such as a list to choose from.
