"""BERT, the defence and checkpoints. Nothing here knows of attacks."""
