"""Cross-checks of the engines against each other and against the model itself."""
