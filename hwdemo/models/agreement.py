"""Whether an outside model's fast form agrees with float32, and which of its answers are too close to call."""

import numpy as np

from hwdemo.core import MASK, Input

# An error is how far rounding moves the gap between two classes' logits. In int8, the largest on TEXTS was 0.33 to
# 0.45 for three fine-tuned models, and 0.87 for a RoBERTa with a fitted head, where 7 of 200 labels changed.
MAX_ERROR = 0.6
SAFETY = 4  # on SST-2's rows and attacks on them, int8 changed no decision that led by over 2.3 times that error
MAX_CLOSE = 1 / 3  # with a larger share of close calls, answering them again takes up the time that was saved

# Rounding matters most where a model is unsure, so many of these are mixed, or damaged as an attack would leave them.
TEXTS = (
    Input("Fine."),
    Input("not bad , not good"),
    Input("A warm, funny and beautifully acted film."),
    Input("the plot is thin and the jokes fall flat"),
    Input("it 's clever enough , though hardly the triumph that was promised"),
    Input("I expected to hate it, and for an hour I did."),
    Input("a wnoderful cast in a tird , predictab1e st ory"),
    Input(f"The service was {MASK} and the soup arrived cold."),
    Input(f"one of the most {MASK} things i have {MASK} this year"),
    Input("strange , slow and oddly difficult to forget"),
    Input("an terrible pleasant yarn that never rather flops"),
    Input("The battery lasts two days, but the screen scratches easily."),
    Input("Shut up, you idiot. Nobody asked you."),
    Input("what a stup1d thing to say lol, ur killing me"),
    Input("Thanks for fixing the article! I've added two sources."),
    Input("WIN a FREE phone!!! Text YES to 80082 now"),
    Input("Oil prices rose 2.4% on Tuesday as talks between the two governments stalled."),
    Input("The champions sold their striker to a software billionaire's club."),
    Input("How do I reset my password?"),
    Input("Das Essen war gut, mais le café était froid. 还可以 🙂"),
    Input(
        "We booked the room for three nights in May. The view over the harbour was everything that the pictures "
        "had promised, and the staff were kind, but the lift was broken, the walls were thin, and by the last "
        "morning we could not decide whether we would ever come back."
    ),
    Input("Someone is making music.", "A man plays a guitar on a street corner."),
    Input("The dogs are asleep indoors.", "Two dogs run through the snow."),
    Input("She is waitng for her frend.", "A woman sits alone in a café."),
    Input("Is it hard to learn to swim?", "What is the best way to learn swimming?"),
    Input(f"The firm {MASK} money last year.", "Profits fell, although sales grew."),
)


def close_calls(logits: np.ndarray, margin: float) -> np.ndarray:
    """The indices of the rows whose best class leads by no more than `margin`, or that overflowed to NaN."""
    second, best = np.sort(logits)[:, -2:].T
    return np.flatnonzero(~(best - second > margin))


def safe_margin(fast: np.ndarray, exact: np.ndarray) -> float | None:
    """The lead above which a fast decision is trusted, given both forms' logits for TEXTS. None refuses the fast form.

    The margin exceeds every error on TEXTS, so all their decisions agree once the close calls are answered again.
    """
    error = float(np.ptp(fast - exact, axis=1).max())
    margin = SAFETY * error
    return margin if error <= MAX_ERROR and len(close_calls(fast, margin)) <= MAX_CLOSE * len(fast) else None
