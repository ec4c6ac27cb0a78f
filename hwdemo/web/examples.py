"""The page's examples, written for it. For SNLI each is a hypothesis and its premise."""

EXAMPLES: dict[str, list[tuple[str, str | None]]] = {
    "sst2": [
        ("The plot drags and the jokes fall flat.", None),
        ("The acting is solid and the story works.", None),
        ("A smart thriller that keeps you guessing.", None),
        ("The dialogue is clumsy and dull.", None),
        ("Two hours of noise and no surprises.", None),
        ("A charming film with a clever ending.", None),  # the defence loses this one
    ],
    "ag_news": [
        ("Late goal sends the champions into the cup final.", None),
        ("Retail shares slide as holiday sales disappoint.", None),
        ("Space probe returns first pictures of a frozen moon.", None),
        ("Rival leaders agree to a truce after border talks.", None),
    ],
    "snli": [
        ("A person is playing music.", "A woman plays the violin on a crowded bridge."),
        ("The dogs are sleeping indoors.", "Two dogs chase a ball across the wet sand."),
        ("The boy is late for school.", "A boy in a red coat runs down the street."),
    ],
}
