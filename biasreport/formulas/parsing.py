"""Text to a formula. Python's parser finds the structure, and only a short list of its nodes is accepted."""

import ast
import math
from collections.abc import Sequence
from itertools import pairwise

from biasreport.errors import InputError, did_you_mean
from biasreport.formulas.building import chained
from biasreport.formulas.formula import Formula
from biasreport.formulas.operations import EXTREMES, FUNCTIONS
from biasreport.formulas.tokens import Token, error_at, tokenize
from biasreport.formulas.tree import Expression, Number, Operation, Quoted, Variable

MAX_LENGTH = 2000
MAX_DEPTH = 100

_TOO_DEEP = f"the formula is nested deeper than the limit of {MAX_DEPTH}. Derive a part of it as a column of its own"
_TOKEN_WIDTH = 4  # room for the longest symbol, `and`, and a space
_OPERATORS: dict[type[ast.AST], str] = {
    ast.Add: "+",
    ast.Sub: "-",
    ast.Mult: "*",
    ast.Div: "/",
    ast.Pow: "^",
    ast.USub: "negate",
    ast.Lt: "<",
    ast.LtE: "<=",
    ast.Gt: ">",
    ast.GtE: ">=",
    ast.Eq: "==",
    ast.NotEq: "!=",
    ast.And: "and",
    ast.Or: "or",
    ast.Not: "not",
}


def parse(text: str) -> Formula:
    """Reads the formula in this text. A mistake raises an InputError that points at its place."""
    if len(text) > MAX_LENGTH:
        raise InputError(f"the formula is over the limit of {MAX_LENGTH:,} characters. Shorten it")
    tokens = tokenize(text)
    if not tokens:
        raise InputError("the formula is empty. Write one, such as log(x)")
    _check_brackets(text, tokens)
    structure = _structure(text, tokens)
    return Formula(text, _TreeBuilder(text, tokens).build(structure, depth=0))


def _check_brackets(text: str, tokens: Sequence[Token]) -> None:
    unclosed: list[Token] = []
    for token in tokens:
        if token.text == "(":
            unclosed.append(token)
        elif token.text == ")":
            if not unclosed:
                raise error_at(text, token.start, "this bracket was never opened. Remove it")
            unclosed.pop()
        if len(unclosed) > MAX_DEPTH:
            raise InputError(_TOO_DEEP)
    if unclosed:
        remedy = "Close it or, if YAML cut the formula at a comma, put the formula in quotes"
        raise error_at(text, unclosed[-1].start, f"this bracket is never closed. {remedy}")


def _structure(text: str, tokens: Sequence[Token]) -> ast.expr:
    """Python sees only the symbols, with _ for each value, so a column may have any name, even `yield`.

    Every token gets the same width, so that a position in Python's source tells which token is meant.
    """
    symbols = (token.text.replace("^", "**") if token.kind == "symbol" else "_" for token in tokens)
    source = "".join(symbol.ljust(_TOKEN_WIDTH) for symbol in symbols)
    _check_neighbours(text, tokens)
    try:
        return ast.parse(source, mode="eval").body
    except SyntaxError as error:
        token = tokens[min(((error.offset or 1) - 1) // _TOKEN_WIDTH, len(tokens) - 1)]
        raise error_at(text, token.start, "a number or a column is missing here. Add it") from None
    except (RecursionError, MemoryError):  # how Python's parser says that its own stack is full
        raise InputError(_TOO_DEEP) from None


def _check_neighbours(text: str, tokens: Sequence[Token]) -> None:
    """Refuses the two commonest slips, for which Python's parser would point elsewhere."""
    for before, token in pairwise(tokens):
        starts_value = token.kind != "symbol" or (token.text == "(" and before.kind != "name")
        if starts_value and _ends_value(before):
            remedy = "Write * to multiply, and put a name that has spaces in `backticks`"
            raise error_at(text, token.start, f"an operator is missing before this. {remedy}")
    if not _ends_value(tokens[-1]):
        raise error_at(text, len(text), f"a number or a column must follow {tokens[-1].text}")


def _ends_value(token: Token) -> bool:
    return token.kind != "symbol" or token.text == ")"


class _TreeBuilder:
    """Turns Python's nodes into the formula's own."""

    def __init__(self, text: str, tokens: Sequence[Token]) -> None:
        self._text = text
        self._tokens = tokens

    def build(self, node: ast.expr, depth: int) -> Expression:
        """Builds the expression for one of Python's nodes. Refuses what a formula may not hold."""
        if depth > MAX_DEPTH:
            raise InputError(_TOO_DEEP)
        match node:
            case ast.Name():
                return self._value(node)
            case ast.UnaryOp(ast.UAdd(), operand):
                return self.build(operand, depth + 1)
            case ast.UnaryOp(operator, operand):
                return Operation(_OPERATORS[type(operator)], (self.build(operand, depth + 1),))
            case ast.BinOp(left, operator, right):
                return self._chain(_OPERATORS[type(operator)], [left, right], depth)
            case ast.BoolOp(operator, operands):
                return self._chain(_OPERATORS[type(operator)], operands, depth)
            case ast.Compare():
                return self._comparisons(node, depth)
            case ast.Call(ast.Name(), _, []):
                return self._call(node, depth)
            case ast.Tuple(elts=[_, _, *_]):
                raise self._error(node.elts[1], "a comma only separates a function's values. Write decimals as 1.5")
        raise self._error(node, "this is not arithmetic. Check its brackets and operators")

    def _value(self, node: ast.expr) -> Expression:
        token = self._token(node)
        if token.kind == "quoted":
            remedy = "Put a column's name in `backticks`"
            raise self._error(node, f"text in quotes can only be compared with a column. {remedy}")
        if token.kind == "backticked":
            return Variable(token.text[1:-1])
        if token.kind == "name":
            return Number(math.pi) if token.text == "pi" else Variable(token.text)
        if math.isinf(float(token.text)):
            raise self._error(node, "this number is too large. Use one under 1e308")
        return Number(float(token.text))

    def _chain(self, name: str, nodes: Sequence[ast.expr], depth: int) -> Expression:
        """`a and b and c` nests as `(a and b) and c`, so each further operand adds a level."""
        operands = [self.build(node, depth + len(nodes) - 1) for node in nodes]
        return chained(name, operands)

    def _comparisons(self, node: ast.Compare, depth: int) -> Expression:
        """`a < x < b` means `a < x and x < b`."""
        depth += len(node.ops)
        sides = [node.left, *node.comparators]
        for middle in sides[1:-1]:  # it is used twice, so nesting these would double the tree at each level
            if any(isinstance(part, ast.Compare) for part in ast.walk(middle)):
                raise self._error(middle, "a comparison cannot stand between two others. Join them with and")
        comparisons: list[Expression] = []
        for operator, (left, right) in zip(node.ops, pairwise(sides), strict=True):
            operands = (self._side(left, right, depth), self._side(right, left, depth))
            comparisons.append(Operation(_OPERATORS[type(operator)], operands))
        return chained("and", comparisons)

    def _side(self, node: ast.expr, other_side: ast.expr, depth: int) -> Expression:
        if self._is_quoted(node) and not self._is_quoted(other_side):
            other = self.build(other_side, depth)
            if isinstance(other, Variable):
                return Quoted(self._token(node).text[1:-1], other.name)
        return self.build(node, depth)

    def _is_quoted(self, node: ast.expr) -> bool:
        return isinstance(node, ast.Name) and self._token(node).kind == "quoted"

    def _call(self, node: ast.Call, depth: int) -> Expression:
        name = self._token(node.func).text
        if name not in FUNCTIONS:
            hint = did_you_mean(name, FUNCTIONS) or f" The functions are: {', '.join(FUNCTIONS)}."
            remedy = "To multiply, write *; a column's name that has brackets goes in `backticks`"
            raise self._error(node, f"there is no function {name}.{hint} {remedy}")
        if name in EXTREMES:
            if len(node.args) < 2:
                raise self._error(node, f"{name} takes two values or more, as in {name}(x, 0)")
            return self._chain(name, node.args, depth)
        if len(node.args) != 1:
            raise self._error(node, f"{name} takes one value, as in {name}(x)")
        return Operation(name, (self.build(node.args[0], depth + 1),))

    def _token(self, node: ast.expr) -> Token:
        return self._tokens[node.col_offset // _TOKEN_WIDTH]

    def _error(self, node: ast.expr, problem: str) -> InputError:
        return error_at(self._text, self._token(node).start, problem)
