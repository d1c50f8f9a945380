"""HLO inside the strings of another language: where it is, and what stands for something else in it."""
