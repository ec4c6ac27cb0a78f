"""The page's fixed words, and its examples."""

from hwdemo.comparison.diagnostics import REPEATS
from hwdemo.core.checks import MAX_UPLOAD_BYTES, MAX_UPLOAD_ROWS
from hwdemo.views.markup import TITLE
from hwdemo.web.components import button

HEADING = f"<h1>{TITLE}</h1><p>Change a few words and a classifier changes its mind. Does this defence stop that?</p>"
VIEW = (
    f"<span class='hw-clicker'>{button('Back', 'click', -1)} {button('Forward', 'click', 1)}</span> "
    f"{button('Present', 'toggle', 'present')} {button('◐', 'theme', label='Light or dark')}"
)
TEXT_LABELS = {
    "sst2": "Your film review, in English",
    "ag_news": "Your news item, in English: world, sports, business or sci/tech?",
    "snli": "Hypothesis: does the premise entail it, contradict it, or neither?",
}
ALL_LINE = "All runs the attacks in turn, with a table of their results."

PRESS = "Type a sentence and press Attack."
RECORDED = "Recording"
LOADING = "Recording, while the models load"
OPENED = "Saved run"
REPLAY = "Replay"
CHARTED = "<i class='hw-charted'></i>"  # page.css shows a result's charts only while the result holds this
BY_HAND = "Be the attacker: change the text, keep its meaning, and see who is fooled."
_SHARE = {"link": "Copy link", "json": "JSON", "csv": "CSV", "html": "HTML"}
TOOLS = (
    f"<div class='hw-tools'>{button('+ model', 'models')}"
    f"<span class='hw-needs-run'>{button('Replay', 'share', 'replay')}</span>"
    "<details><summary class='hw-button'>Share</summary><span class='hw-needs-run'>"
    f"{' '.join(button(text, 'share', kind) for kind, text in _SHARE.items())}</span> "
    "<label class='hw-button'>Open a saved run<input id='opener' type='file' accept='.json'></label></details></div>"
)
PLAYER = (
    "<div class='hw-player' role='group' aria-label='Replay' hidden>"
    f"{button('‹', 'step', -1, label='One query back')}{button('Play', 'play')}"
    f"{button('›', 'step', 1, label='One query on')}<input type='range' min='0' value='0' aria-label='Query'>"
    "<output></output><select aria-label='Queries a second'>"
    + "".join(f"<option value='{speed}'>{speed} a second</option>" for speed in (10, 3, 1))
    + "</select></div>"
)

HOW = {
    "targets": "<h2>1. An attacker looks for weak words</h2><p>It cannot see inside the model. So it hides one word at "
    "a time, asks again, and goes for the words whose loss shakes the answer most.</p>",
    "regeneration": "<h2>2. Mask Regeneration rewrites the text</h2><p>For every query, the defence hides some "
    "word pieces at random and has BERT guess the text back. The classifier reads the guess, so a small edit may never "
    f"reach it. A framed piece was hidden and guessed right. {button('Try again', 'another')}</p>",
    "shuffle": "<h2>3. Attention Shuffle moves the focus</h2><p>In each layer, every word weighs the others. The "
    "defence swaps its strongest weights at random. This is the first try above; a dot marks a weight that moved.</p>",
    "hidden": "<h2>4. Are the targets hidden?</h2><p>That is the paper’s central claim. Here the attacker ranks the "
    f"words once with the defence off, and up to {REPEATS} times on the same weights with it on.</p>",
}
ROWS = (
    f"<p>Attack up to {MAX_UPLOAD_ROWS} labelled rows of your own. The usual columns are "
    "<code>text</code> and <code>label</code>, and <code>premise</code> where the task has one. "
    "The file is not kept.</p>"
    f"<label class='hw-file'>CSV, TSV, JSON, Parquet or xlsx, up to {MAX_UPLOAD_BYTES // 10**6} MB "
    "<input type='file' accept='.csv,.tsv,.txt,.json,.jsonl,.parquet,.xlsx,.gz'></label>"
)


# Of the paper's three attacks, this most often fools ORIG on scripts/benchmarks/reviews.csv and keeps the meaning.
FIRST_ATTACK = "textbugger"

EXAMPLES: dict[str, list[tuple[str, str | None]]] = {
    "sst2": [
        ("A stunning film that deserves every award.", None),
        ("The ending is obvious from the start.", None),  # synonyms alone fool ORIG here
        ("An outstanding thriller with a gripping finish.", None),
        ("A tough, angry story about a serious subject.", None),  # synonyms again
        ("The music is loud and the plot is hard to follow.", None),
        ("A charming film with a clever ending.", None),
    ],
    "ag_news": [
        ("Big firms fight over the price of new chips.", None),
        ("Coach quits after a terrible season.", None),
        ("Space probe returns first pictures of a frozen moon.", None),
        ("Voters choose a new parliament in a tense election.", None),
    ],
    "snli": [
        ("A person is playing music.", "A woman plays the violin on a crowded bridge."),
        ("The street is empty and quiet.", "A crowd of people fills a busy street."),
        ("The animals are running quickly.", "Two dogs chase a ball across the wet sand."),
    ],
}
