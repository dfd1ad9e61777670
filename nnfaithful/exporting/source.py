"""A graph as the text of a Python or MATLAB function."""

from typing import Any

from nnfaithful.exporting.graph import Formula, Graph

_SHARED = {"add": "({} + {})", "sub": "({} - {})"}
_PYTHON = _SHARED | {
    **{name: f"np.{name}({{}})" for name in ("exp", "tanh", "abs")},
    "mul": "({} * {})",
    "div": "({} / {})",
    "matmul": "({} @ {})",
    "max": "np.maximum({}, {})",
    "min": "np.minimum({}, {})",
    "at_least": "(1.0 * ({} >= {}))",
    "column_max": "np.max({}, axis=0)",
    "column_sum": "np.sum({}, axis=0)",
    "winner": "(1.0 * (np.arange(len({0}))[:, None] == np.argmax({0}, axis=0)))",
    "dist": "np.sqrt(sum((w[:, None] - row) ** 2 for w, row in zip({}.T, {})))",
    "unless_nan": "np.where(np.isnan({0}), {1}, {0})",
    "rows": "{}[{}]",
    "columns": "{0}[:, {1} : {0}.shape[1] - {2}]",
    "stack": "np.vstack([{}, {}])",
}
_MATLAB = _SHARED | {
    **{name: f"{name}({{}})" for name in ("exp", "tanh", "abs")},
    **{name: f"{name}({{}}, {{}})" for name in ("max", "min", "unless_nan")},
    "mul": "({} .* {})",
    "div": "({} ./ {})",
    "matmul": "({} * {})",
    "at_least": "double({} >= {})",
    "column_max": "max({}, [], 1)",
    "column_sum": "sum({}, 1)",
    "winner": "winner({})",
    "dist": "distances({}, {})",
    "rows": "rows_of({}, 1 + {})",
    "columns": "{0}(:, 1 + {1}:end - {2})",
    "stack": "[{}; {}]",
}
_MATLAB_HELPERS = {
    "winner": (
        "function a = winner(n)\n  [~, best] = max(n, [], 1);\n  a = double((1:size(n, 1))' == best);\nend"
    ),
    "distances": (
        "function d = distances(w, x)\n  d = 0;\n  for k = 1:size(x, 1)\n"
        "    d = d + (w(:, k) - x(k, :)) .^ 2;\n  end\n  d = sqrt(d);\nend"
    ),
    "rows_of": "function x = rows_of(x, rows)\n  x = x(rows, :);\nend",
    "unless_nan": (
        "function x = unless_nan(x, fill)\n  fill = repmat(fill, 1, size(x, 2));\n"
        "  x(isnan(x)) = fill(isnan(x));\nend"
    ),
}


def _spelt(formula: Formula, templates: dict[str, str], outermost: bool = True) -> str:
    if not isinstance(formula, tuple):
        return str(formula)
    template = templates[formula[0]]
    template = template[1:-1] if outermost and template[0] == "(" else template
    return template.format(*(_spelt(operand, templates, False) for operand in formula[1:]))


def _summary(graph: Graph) -> str:
    text = f"x is {graph.inputs} x Q, a column per sample, and y is {graph.outputs} x Q. Scaling is included."
    return text + f" Columns are time steps; the first {graph.delays} only fill the delays." * bool(
        graph.delays
    )


def _number_rows(values: Any) -> list[str]:
    return [", ".join(map(repr, row)) for row in values.tolist()]


def python_source(graph: Graph, name: str, comments: list[str]) -> str:
    lines = [
        '"""A trained network, exported by nnfaithful. It needs numpy alone."""',
        "",
        "import numpy as np",
        "",
        *(f"# {comment}" for comment in comments),
    ]
    for label, values in graph.constants.items():
        rows = (row.replace("nan", "np.nan").replace("inf", "np.inf") for row in _number_rows(values))
        lines += [f"{label} = np.array([", *(f"    [{row}]," for row in rows), "])"]
    lines += ["", "", f"def {name}(x):", f'    """{_summary(graph)}"""', "    x = np.asarray(x, dtype=float)"]
    lines += [f"    x = x.reshape({'1, -1' if graph.inputs == 1 else '-1, 1'}) if x.ndim < 2 else x"]
    lines += [f"    if len(x) != {graph.inputs}:"]
    lines += [f'        raise ValueError(f"x must have {graph.inputs} rows, not shape {{x.shape}}")']
    lines += [f"    {label} = {_spelt(formula, _PYTHON)}" for label, formula in graph.steps]
    return "\n".join([*lines, "    return y", ""])


def matlab_source(graph: Graph, name: str, comments: list[str]) -> str:
    lines = [
        f"function y = {name}(x, varargin)",
        "% A trained network, exported by nnfaithful. It needs no toolbox.",
    ]
    lines += [
        *(f"% {comment}" for comment in (_summary(graph), *comments)),
        "  if iscell(x)",
        f"    y = {name}(cell2mat(x));",
        "    Q = size(x{1}, 2);",
    ]
    lines += ["    y = mat2cell(y, size(y, 1), repmat(Q, 1, size(y, 2) / Q));", "    return", "  end"]
    lines += [f"  if size(x, 1) ~= {graph.inputs}"]
    lines += [f"    error('x must have {graph.inputs} rows and a column per sample');", "  end"]
    for label, values in graph.constants.items():
        lines += [f"  {label} = [", *(f"    {row}" for row in _number_rows(values)), "  ];"]
    body = [f"  {label} = {_spelt(formula, _MATLAB)};" for label, formula in graph.steps]
    helpers = [f"\n{text}" for helper, text in _MATLAB_HELPERS.items() if f"{helper}(" in "".join(body)]
    return "\n".join([*lines, *body, "end", *helpers, ""])
