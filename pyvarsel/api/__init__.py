"""The public functions. Each checks its options, prepares the input, computes and labels."""
