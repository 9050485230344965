"""The ways to make a Boolean function: from a callable, a vote or a graph."""
