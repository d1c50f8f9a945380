"""Two modules compared, and the history of a module or an instruction through the passes."""
