"""What a game is. Nothing here knows a file format, a classifier or a terminal."""
