"""From scopes and sizes to a plan of pairwise contractions. Nothing here sees a probability."""
