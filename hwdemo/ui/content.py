"""The page's fixed words and colours."""

from hwdemo.findings import REPEATS
from hwdemo.limits import DRAWS, MOST_UPLOAD_BYTES, MOST_UPLOAD_ROWS, NAGS

TITLE = "Hide Your Weaknesses from Attackers"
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
FOOTER = (
    "An independent implementation of the paper by Kun Li, Minxuan Lv and Wei Zhou. REG+AS hides 15% of the word "
    "pieces and guesses them back (Mask Regeneration), then shuffles its strongest attention weights (Attention "
    "Shuffle), afresh for every query. One sentence proves little: try other seeds. The paper’s attackers do not know "
    "that the model is random; those who know do better."
)

# Each is dark enough for white text. ORIG's and REG+AS's differ for colour-blind eyes too.
COLOURS = {
    "orig": "#B84A00",
    "fgm": "#A23B72",
    "mixup": "#806000",
    "sem": "#3F6C00",
    "rse": "#006D77",
    "hiddencut": "#4B4FC4",
    "reg": "#00795A",
    "as": "#7B4FA3",
    "reg_as": "#0072B2",
    "noise": "#666666",
}
MODEL_LINES = {
    "orig": "plain BERT",
    "fgm": "trained on pushed embeddings",
    "mixup": "trained on mixed rows",
    "sem": "one word for all synonyms",
    "rse": "reads random synonyms",
    "hiddencut": "trained with spans cut out",
    "reg": "Mask Regeneration alone",
    "as": "Attention Shuffle alone",
    "reg_as": "defended BERT",
    "noise": "plain BERT plus noise",
}
TASK_LABELS = {"sst2": "Film reviews (SST-2)", "ag_news": "News topics (AG News)", "snli": "Inference (SNLI)"}
TEXT_LABELS = {
    "sst2": "Your film review, in English",
    "ag_news": "Your news item, in English: world, sports, business or sci/tech?",
    "snli": "Hypothesis: does the premise entail it, contradict it, or neither?",
}
SETTING_LABELS = {
    "regenerate": "Mask Regeneration",
    "shuffle": "Attention Shuffle",
    "mask_rate": "Mask rate",
    "top_k": "Weights shuffled, k",
    "temperature": "Temperature",
    "cut": "HiddenCut’s cutting",
}

ATTACKER_LINES = {
    "standard": "The paper’s attacker, who does not know that the model is random.",
    "averaging": "The attacker averages several draws for each score, and confirms a flip before it stops.",
    "confirming": "The attacker asks again before it believes a flip, and goes on if it was luck.",
    "transfer": "The attacker works on ORIG, then submits that text once.",
    "random_order": "The attacker takes the words in random order; its ranking scores are made up, and free.",
    "nagging": f"The attacker changes nothing, and asks up to {NAGS} times until the model slips.",
}
ATTACK_LINES = {
    "textfooler": "TextFooler hides each word to find the important ones, then swaps them for close synonyms.",
    "textbugger": "TextBugger deletes each word to find the important ones, then puts typos in them.",
    "pwws": "PWWS tries every synonym of every word first, then makes the most damaging swaps.",
    "all": "Runs the three attacks in turn, and ends with a table of their results.",
}

CHART_TITLES = {
    "rankings": ("Target rankings", "Which words does the attacker go for? The defence aims to mislead it here."),
    "queries": ("Query counts", "Confidence in the first answer, query by query. A diamond is a kept edit."),
    "perturbations": ("Perturbations", "How much did the text have to change?"),
    "attention": ("Attention Shuffle", "In each row the strongest weights change places. A dot marks one that moved."),
    "spread": (
        "Ranks",
        "In ORIG’s order. If the defence hid nothing, each dot would be in its diamond.",
    ),
    "accuracies": ("Accuracy under attack", "The shipped checkpoints against the paper’s attackers, in percent."),
    "attackers": ("Attackers who know", "On SST-2: is the defence more than noise of the same clean accuracy?"),
    "trade-off": ("Clean against attacked", "What does each defence give up?"),
    "costs": ("The cost of a successful attack", "Means over the attacks that succeeded by the openattack rule."),
}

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
