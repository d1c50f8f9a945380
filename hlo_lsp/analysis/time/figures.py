"""What an estimate gives. Times are in microseconds, on one device."""

from typing import Literal

from hlo_lsp.base.tuples import NamedTuple

Bound = Literal["compute", "memory", "network", "latency"]

MICROSECONDS = 1e6  # In a second.


class Time(NamedTuple):
    """Of one run of a kernel or a transfer."""

    us: float
    bound: Bound
    doubt: str = ""  # Why it cannot be trusted, as a clause: "its time depends on its indices".
    is_xlas: bool = False  # Whether it comes from a TPU compiler's `estimated_cycles`.


class Exposure(NamedTuple):
    """Of one run of a transfer."""

    time: Time
    hidden_us: float  # The part that the work beside it hides.
    flops: int  # Of all the work between its start and its done.

    @property
    def exposed_us(self) -> float:
        return self.time.us * (1 - self.hidden_share)

    @property
    def hidden_share(self) -> float:
        """It is rounded, because the hidden part is a sum of many floats."""
        return round(self.hidden_us / self.time.us, 9)

    @property
    def is_hidden(self) -> bool:
        """Even a transfer with ample work beside it is measured as 95 to 99% hidden."""
        return self.hidden_share >= 0.95


class Duration(NamedTuple):
    """Of one run of a computation or of control flow, with all the iterations of the loops in it."""

    compute_us: float = 0.0
    exposed_us: float = 0.0  # Spent waiting for other devices or for the host.

    @property
    def total_us(self) -> float:
        return self.compute_us + self.exposed_us
