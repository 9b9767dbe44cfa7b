"""Every guess about columns. Guesses only propose a `Preparation`; applying one never guesses."""
