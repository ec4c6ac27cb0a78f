"""Words, their grammar and their synonyms, for the attacks and for the baselines that replace words."""
