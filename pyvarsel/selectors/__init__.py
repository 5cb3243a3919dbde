"""The methods that choose terms. Each takes a `Problem`, and knows no names."""
