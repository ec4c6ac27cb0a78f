"""The page's examples, written for it. For SNLI each is a hypothesis and its premise."""

# Of the paper's three, this most often fools ORIG on scripts/benchmarks/reviews.csv with a text that keeps its meaning.
FIRST_ATTACK = "textbugger"

EXAMPLES: dict[str, list[tuple[str, str | None]]] = {
    "sst2": [
        ("A stunning film that deserves every award.", None),
        ("The music is loud and the plot is hard to follow.", None),
        ("An outstanding thriller with a gripping finish.", None),
        ("A pleasant way to spend a rainy afternoon.", None),  # the defence loses this one
        ("The jokes land and the two leads have real chemistry.", None),
        ("A charming film with a clever ending.", None),  # and this one
    ],
    "ag_news": [
        ("Coach resigns after a disappointing season.", None),
        ("Retail shares slide as holiday sales disappoint.", None),
        ("Space probe returns first pictures of a frozen moon.", None),
        ("Voters choose a new parliament in a tense election.", None),
    ],
    "snli": [
        ("A person is playing music.", "A woman plays the violin on a crowded bridge."),
        ("The dogs are sleeping indoors.", "Two dogs chase a ball across the wet sand."),
        ("The boy is late for school.", "A boy in a red coat runs down the street."),
    ],
}
