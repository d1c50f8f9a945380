"""What XLA's parser and verifier would refuse."""
