"""The page's fixed words and colours."""

TITLE = "Hide Your Weaknesses from Attackers"
INTRODUCTION = (
    "An attacker asks a model about your film review again and again, finds the words that matter, and changes "
    "them until the answer flips. Watch it try on a <b class='hw-orig'>plain BERT</b> and on one "
    "<b class='hw-reg_as'>defended by randomness</b>."
)
FOOTER = (
    "An independent implementation of the paper by Kun Li, Minxuan Lv and Wei Zhou. REG+AS hides 15% of the word "
    "pieces and guesses them back (Mask Regeneration), then shuffles its strongest attention weights (Attention "
    "Shuffle), afresh for every query. One sentence proves little: try other seeds. These attackers do not know "
    "that the model is random, and one who knows may do better."
)

COLOURS = {"orig": "#D55E00", "reg_as": "#0072B2"}  # Okabe and Ito's colour-blind-safe palette
MODEL_LINES = {"orig": "plain BERT", "reg_as": "defended BERT"}

ALL = "all"
ATTACK_LINES = {
    "textfooler": "TextFooler hides each word to find the important ones, then swaps them for close synonyms.",
    "textbugger": "TextBugger deletes each word to find the important ones, then puts typos in them.",
    "pwws": "PWWS tries every synonym of every word first, then makes the most damaging swaps.",
    ALL: "Runs the three attacks in turn, and ends with a table of their results.",
}

CHART_TITLES = {
    "rankings": ("Target rankings", "Which words does the attacker go for? The defence aims to mislead it here."),
    "queries": ("Query counts", "Confidence in the first answer, query by query. A diamond is a kept edit."),
    "perturbations": ("Perturbations", "How much did the text have to change?"),
}

EXAMPLES = [
    "The plot drags and the jokes fall flat.",
    "The acting is solid and the story works.",
    "A smart thriller that keeps you guessing.",
    "The dialogue is clumsy and dull.",
    "Two hours of noise and no surprises.",
    "A charming film with a clever ending.",  # the defence loses this one
]
