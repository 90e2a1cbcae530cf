"""SymPy's formulas as functions, which may be called on tensors."""

from tflint_ckpt.interpreter.registry import External, Models
from tflint_ckpt.interpreter.runtime import Runtime
from tflint_ckpt.interpreter.values import NONE, Const, Unknown, Value, opaque

models = Models("sympy")


@models.function("lambdify", "utilities.lambdify", "utilities.lambdify.lambdify")
def lambdify(rt: Runtime, args: Value, expr: Value, modules: Value = NONE) -> Value:
    """It only calls ops, unless `modules` holds functions of the program's."""
    if not isinstance(modules, Const):
        return rt.call_unknown(External("sympy.lambdify", inert=True), (args, expr, modules), {})
    return Unknown(opaque(args, expr).origins, exists=True, member="sympy.lambdify")
