"""BERT, the defence and checkpoints. Nothing here knows of attacks."""

from hwdemo.models.card import BASE, Card, Defence, read_card, read_trained_rows
from hwdemo.models.entries import BertEntry, Loaded
from hwdemo.models.registry import DEFAULT_MODELS, DEFENDED, HARDENED, MODELS, PLAIN, all_settings, bert_entry, looks
