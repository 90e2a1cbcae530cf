"""The spelling and the `ast` node of each LibCST operator."""

import ast

import libcst as cst

UNARY: dict[type[cst.BaseUnaryOp], tuple[str, ast.unaryop]] = {
    cst.Plus: ("+", ast.UAdd()),
    cst.Minus: ("-", ast.USub()),
    cst.BitInvert: ("~", ast.Invert()),
    cst.Not: ("not", ast.Not()),
}

BOOLEAN: dict[type[cst.BaseBooleanOp], tuple[str, ast.boolop]] = {
    cst.And: ("and", ast.And()),
    cst.Or: ("or", ast.Or()),
}

COMPARISON: dict[type[cst.BaseCompOp], tuple[tuple[str, ...], ast.cmpop]] = {
    cst.Equal: (("==",), ast.Eq()),
    cst.NotEqual: (("!=",), ast.NotEq()),
    cst.LessThan: (("<",), ast.Lt()),
    cst.LessThanEqual: (("<=",), ast.LtE()),
    cst.GreaterThan: ((">",), ast.Gt()),
    cst.GreaterThanEqual: ((">=",), ast.GtE()),
    cst.Is: (("is",), ast.Is()),
    cst.IsNot: (("is", "not"), ast.IsNot()),
    cst.In: (("in",), ast.In()),
    cst.NotIn: (("not", "in"), ast.NotIn()),
}

_ARITHMETIC: list[tuple[type[cst.BaseBinaryOp], type[cst.BaseAugOp], str, ast.operator]] = [
    (cst.Add, cst.AddAssign, "+", ast.Add()),
    (cst.Subtract, cst.SubtractAssign, "-", ast.Sub()),
    (cst.Multiply, cst.MultiplyAssign, "*", ast.Mult()),
    (cst.MatrixMultiply, cst.MatrixMultiplyAssign, "@", ast.MatMult()),
    (cst.Divide, cst.DivideAssign, "/", ast.Div()),
    (cst.FloorDivide, cst.FloorDivideAssign, "//", ast.FloorDiv()),
    (cst.Modulo, cst.ModuloAssign, "%", ast.Mod()),
    (cst.Power, cst.PowerAssign, "**", ast.Pow()),
    (cst.LeftShift, cst.LeftShiftAssign, "<<", ast.LShift()),
    (cst.RightShift, cst.RightShiftAssign, ">>", ast.RShift()),
    (cst.BitAnd, cst.BitAndAssign, "&", ast.BitAnd()),
    (cst.BitOr, cst.BitOrAssign, "|", ast.BitOr()),
    (cst.BitXor, cst.BitXorAssign, "^", ast.BitXor()),
]
BINARY = {binary: (token, operator) for binary, _, token, operator in _ARITHMETIC}
AUGMENTED = {augmented: (f"{token}=", operator) for _, augmented, token, operator in _ARITHMETIC}
