"""What `reduce` can test for by itself. Each is made from the input, and then judges smaller modules."""

from collections.abc import Callable

from hlo_lsp.backend.client import Aborted
from hlo_lsp.base.patterns import regex
from hlo_lsp.base.refusal import Refused
from hlo_lsp.base.tuples import NamedTuple
from hlo_lsp.base.wording import listed, shortened
from hlo_lsp.reports.run.odd_values import first_odd_values
from hlo_lsp.reports.run.passes import changing_passes, differences_without
from hlo_lsp.reports.run.runner import Runner, Wanted, XlaFailed
from hlo_lsp.reports.run.values import results

_PARTICULARS = regex(r"\S*[0-9%]\S*")  # Names, shapes and numbers change as a module shrinks.


class Symptom(NamedTuple):
    # Says in what way a module has it, or gives "". A smaller one must have it in the same way.
    observe: Callable[[Runner], str]
    lack: Callable[[Runner], str]  # Why the input will not do.


def _abort(runner: Runner) -> str:
    try:
        runner.run(Wanted(most_values=0))
    except (Aborted, XlaFailed) as failure:
        if isinstance(failure, XlaFailed) and not failure.is_internal:
            raise
        return " ".join(_PARTICULARS.sub("", str(failure)).split()[:12])
    return ""


def _nan(runner: Runner) -> str:
    """The opcode that makes it. Otherwise any cut that leads to a 0/0 would do."""
    found = results(runner.run(Wanted(most_values=0)), runner.shape)
    if not any(leaf.nans for leaves in found for leaf in leaves):
        return ""
    maker = first_odd_values(runner)[0]
    return maker.opcode if maker else "a pass"


ABORT = Symptom(_abort, lambda _: "XLA does not abort on it")
NAN = Symptom(_nan, lambda runner: f"its result has no NaN with the seed {runner.options.seed}")


def differs_without(name: str) -> Symptom:
    def lack(runner: Runner) -> str:
        passes = changing_passes(runner)  # XLA passes over a name that it does not know.
        if name not in passes:
            raise Refused(f"no pass '{shortened(name)}' changes this module; {listed(passes, 30)} do")
        return f"its result is the same without '{name}', within the tolerance"

    return Symptom(lambda runner: "differs" if differences_without(runner, [name]) else "", lack)
