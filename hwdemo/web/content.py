"""The page's fixed words."""

from hwdemo.core import DRAWS
from hwdemo.core.diagnostics import REPEATS
from hwdemo.core.limits import MOST_UPLOAD_BYTES, MOST_UPLOAD_ROWS
from hwdemo.views.theme import TITLE

HEADING = (
    f"<div class='hw-title'><h1>{TITLE}</h1><span>"
    "<button class='hw-button' data-do='nextExample'>Next example</button> "
    "<button class='hw-button' data-do='nextChart'>Next chart</button> "
    "<button class='hw-button' data-do='present' aria-pressed='false'>Present</button> "
    "<button class='hw-button' data-do='theme'>Light or dark</button></span></div>"
    "<p>An attacker asks a model about your sentence again and again, finds the words that matter, and changes "
    "them until the answer flips. Watch it try on a <b class='hw-name hw-orig'>plain BERT</b> and on one "
    "<b class='hw-name hw-reg_as'>defended by randomness</b>.</p>"
)

TASK_LABELS = {"sst2": "Film reviews (SST-2)", "ag_news": "News topics (AG News)", "snli": "Inference (SNLI)"}
TEXT_LABELS = {
    "sst2": "Your film review, in English",
    "ag_news": "Your news item, in English: world, sports, business or sci/tech?",
    "snli": "Hypothesis: does the premise entail it, contradict it, or neither?",
}
ALL_LINE = "Runs the attacks in turn, and ends with a table of their results."
RULE_LINES = (
    "fresh_draws: how often the attacker’s final text is answered rightly. openattack: a flip counts if one more query "
    "repeats it. first_flip: any flip counts."
)
ACTIONS = {"replay": "Replay", "link": "Copy link", "json": "JSON", "csv": "CSV", "html": "HTML"}
OPENER = "<label class='hw-file'>Open a saved run <input type='file' accept='.json'></label>"
ON_CHOICE = "element.addEventListener('change', () => trigger('upload'))"
RECORDED = "Replay of a recorded run: the models are still loading."
OPENED = "Replay of a saved run, shown as the file has it."

INSIDE = "<p>One query to the defended model, on your sentence. Every query gets a new draw of both steps.</p>"
SPREAD = (
    "<p>The paper’s central claim is that the defence misleads the attacker about which words matter. This runs the "
    f"attack’s ranking stage once on ORIG and {REPEATS} times on the other model.</p>"
)
BY_HAND = f"<p>Be the attacker: change the text and ask again. A random model gives {DRAWS} fresh answers.</p>"
ROWS = (
    f"<p>Attack up to {MOST_UPLOAD_ROWS} labelled rows of your own, with the choices above. The usual columns are "
    "<code>text</code> and <code>label</code>, and <code>premise</code> where the task has one. "
    "The file is not kept.</p>"
    f"<label class='hw-file'>CSV, TSV, JSON, Parquet or xlsx, up to {MOST_UPLOAD_BYTES // 10**6} MB "
    "<input type='file' accept='.csv,.tsv,.txt,.json,.jsonl,.parquet,.xlsx,.gz'></label>"
)
