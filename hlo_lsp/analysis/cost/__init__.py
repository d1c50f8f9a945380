"""What a program costs: arithmetic, memory traffic and transfers between devices."""
