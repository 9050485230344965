"""The naive credal classifier: the model, fitting it, and the claims that it makes."""
