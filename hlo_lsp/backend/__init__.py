"""XLA itself, as jaxlib has it. It runs in a child process, because XLA aborts on some inputs.

`client.py` is our side. The other files run in the child, whose Python may have nothing but jaxlib.
"""
