"""One module or package a feature, returning plain data to the server and the command line."""
