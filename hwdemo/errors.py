"""The errors whose messages are written for users."""


class HwdemoError(Exception):
    """Something that the user can put right; the message names the cause."""


class InputError(HwdemoError, ValueError):
    """A text, option or file that hwdemo cannot use."""


class ModelError(HwdemoError):
    """A model that could not be fetched or opened."""
