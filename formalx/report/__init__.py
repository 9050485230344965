"""What the user sees: text, CSV, JSON, plots and pages."""
