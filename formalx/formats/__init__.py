"""One module per file format, and `load`, which picks among them."""
