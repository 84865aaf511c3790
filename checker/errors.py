"""The one exception that users are meant to see."""


class Game24Error(ValueError):
    """A problem that the user can put right. The message names the cause."""
