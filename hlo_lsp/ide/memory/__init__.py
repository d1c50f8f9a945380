"""Where the memory goes: the report, the page, the lens and the list of live buffers."""
