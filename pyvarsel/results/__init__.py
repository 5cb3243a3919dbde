"""What comes back to the user: labelled results, their text and their plots."""
