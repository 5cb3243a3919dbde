"""The command line, and the function that R calls."""
