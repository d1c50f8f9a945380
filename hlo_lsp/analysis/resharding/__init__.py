"""Why a collective is there: which change of sharding it makes, and what asked for that."""
