"""A parser for S-expressions of parentheses and atoms, without quoting."""

type Expression = list[str | Expression]

MAX_DEPTH = 128


def parse_expression(text: bytes) -> Expression:
    """Return the top-level items of `text`. Raise ValueError if it is unbalanced or exceeds `MAX_DEPTH`."""
    current: Expression = []
    parents: list[Expression] = []
    for token in text.decode(errors="replace").replace("(", " ( ").replace(")", " ) ").split():
        if token == "(":
            if len(parents) >= MAX_DEPTH:
                raise ValueError(f"the S-expression is nested deeper than {MAX_DEPTH} levels")
            parents.append(current)
            current = []
            parents[-1].append(current)
        elif token != ")":
            current.append(token)
        elif parents:
            current = parents.pop()
        else:
            raise ValueError("the S-expression has an unmatched ')'")
    if parents:
        raise ValueError(f"the S-expression has {len(parents)} unmatched '('")
    return current


def extract_entries(expression: Expression) -> list[tuple[str, list[str]]]:
    """Return the key and atoms of each sublist of `expression` that has the form (key atom...)."""
    return [
        (item[0], [atom for atom in item[1:] if isinstance(atom, str)])
        for item in expression
        if isinstance(item, list) and item and isinstance(item[0], str)
    ]
