"""Files, open or on disk: the HLO in them, and the dumps and reports beside them."""
