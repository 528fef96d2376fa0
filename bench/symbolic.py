"""Two failing tests that the benchmark lays over SymPy."""

from sympy import cos, diff, exp, integrate, simplify, sin, symbols

x, y = symbols("x y")


def test_medium():
    simpler = simplify((sin(x) ** 2 + cos(x) ** 2) / (x * y + x) + sin(2 * x))
    assert simpler == 0


def test_long():
    integral = integrate(x**2 * exp(x) * sin(x) + x * exp(x) * cos(x), x)
    assert simplify(diff(integral, x)) == 0
