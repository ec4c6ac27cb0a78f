"""The errors whose messages are written for users."""


class HwdemoError(Exception):
    """Something that the user can put right; the message names the cause."""

    def __init__(self, message: str, public: str | None = None) -> None:
        """`public` is for a server's visitors, where the message names a path."""
        super().__init__(message)
        self.public = public or message


class InputError(HwdemoError, ValueError):
    """A text, option or file that hwdemo cannot use."""


class ModelError(HwdemoError):
    """A model that could not be fetched or opened."""

    def __init__(self, message: str) -> None:
        super().__init__(message, "The server could not load a model. Its log says why.")
