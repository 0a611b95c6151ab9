"""`golazo train`: fits the models of `choose_ahead` to simulated matches."""
