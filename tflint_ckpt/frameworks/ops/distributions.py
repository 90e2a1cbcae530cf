"""Probability distributions, whose methods add ops and make no variables."""

from collections.abc import Iterable

from tflint_ckpt.frameworks.base.unmodelled import call_unmodelled
from tflint_ckpt.interpreter.native import Builtin
from tflint_ckpt.interpreter.registry import Models
from tflint_ckpt.interpreter.runtime import Runtime
from tflint_ckpt.interpreter.values import Args, Kwargs, Value, opaque

models = Models("tf")

_METHODS = frozenset(
    """
    cdf covariance cross_entropy entropy kl_divergence log_cdf log_prob mean mode prob quantile
    sample stddev variance
    """.split()  # noqa: SIM905
)


class Distribution(Value):
    def __init__(self, name: str, parameters: Value) -> None:
        self.name = name
        self.parameters = parameters

    def parts(self) -> Iterable[Value]:
        return (self.parameters,)

    def attribute(self, rt: Runtime, name: str) -> Value | None:
        def compute(rt: Runtime, /, *args: Value, **kwargs: Value) -> Value:
            return call_unmodelled(rt, self.name, (self, *args), kwargs)

        return Builtin(f"{self.name}.{name}", compute) if name in _METHODS else opaque(self)


@models.fallback("distributions", "contrib.distributions")
def construct(rt: Runtime, name: str, args: Args, kwargs: Kwargs) -> Value:
    result = call_unmodelled(rt, name, args, kwargs)
    return Distribution(name, result) if name.rpartition(".")[2][0].isupper() else result
