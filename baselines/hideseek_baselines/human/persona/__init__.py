"""`persona`, a player that is drawn for each episode from a population fitted on people."""
