"""Cross-validation of the classifier and its explanations."""
