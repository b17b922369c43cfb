"""Reads the source for text that bypasses the catalogue, and for templates that cannot be filled in.

Words that no user reads as ours, such as a pattern or a stored key, are on lines that say `# not a message`.
"""

import ast
import re
import string

TEMPLATES_OF = {"_": 1, "N_": 1, "pgettext": 2, "ngettext": 2}
EXEMPTION = "# not a message"
#: Their text is for programmers: a pattern, or the exception of a bug.
FOR_PROGRAMMERS = re.compile(
    r"(re|regex)\.\w+|(Value|Type|Attribute|Runtime|Assertion|NotImplemented|Lookup|Key)Error|TypeVar|cast"
)
PROSE = re.compile(
    r"(?<![\w\\'-])[A-Za-z][a-z']* [a-z]{2,}\b|[a-z]{2,}[,:] [a-z]{2,}|\{\} [a-z]{2,}\b"
    r"|\b[A-Za-z][a-z]+:? \{\}|^[A-Z][a-z]+[.:…]$"
)


def faults(source, *, may_translate_on_import=False):
    """Yield the line and the kind of each fault in a module."""
    lines = source.splitlines()

    def visit(node, is_deferred, exempt):
        if isinstance(node, ast.stmt) and EXEMPTION in lines[node.lineno - 1]:
            exempt = True
        if isinstance(node, ast.Expr) and isinstance(node.value, ast.Constant):  # a docstring
            return
        children = list(ast.iter_child_nodes(node))
        if isinstance(node, ast.FunctionDef | ast.AsyncFunctionDef | ast.Lambda):
            yield from _shadowing(node)
            body = node.body if isinstance(node.body, list) else [node.body]
            for child in children:
                if child is not getattr(node, "returns", None):
                    yield from visit(child, is_deferred or child in body, exempt)
            return
        if _is_translation(node):
            if node.func.id != "N_" and not (is_deferred or may_translate_on_import):
                yield node.lineno, "translated on import: mark it with N_"
            yield from _unfillable(node)
            templates = node.args[: TEMPLATES_OF[node.func.id]]
            children = [each for each in children if not (each in templates and _text(each) is not None)]
        elif isinstance(node, ast.Call) and FOR_PROGRAMMERS.fullmatch(ast.unparse(node.func)):
            return
        elif isinstance(node, ast.BinOp) and isinstance(node.op, ast.Add):
            if _is_translation(node.left) or _is_translation(node.right):
                yield node.lineno, "a message is joined to a fragment"
        elif isinstance(node, ast.arg | ast.AnnAssign):
            children = [each for each in children if each is not node.annotation]
        elif (text := _text(node)) is not None:
            is_marked = any(EXEMPTION in line for line in lines[node.lineno - 1 : node.end_lineno])
            if PROSE.search(text) and not (exempt or is_marked):
                yield node.lineno, f"not in the catalogue: {text[:60]!r}"
            children = [each.value for each in children if isinstance(each, ast.FormattedValue)]
            inside = [each for child in children for each in ast.walk(child)]
            if any(_is_translation(each) and _text(each.args[0]) for each in inside):
                yield node.lineno, "a message inside an f-string is not extracted under Python 3.11"
        for child in children:
            yield from visit(child, is_deferred, exempt)

    yield from visit(ast.parse(source), False, False)


def placeholders(template):
    return {name for _, name, _, _ in string.Formatter().parse(template) if name is not None}


def _text(node):
    if isinstance(node, ast.JoinedStr):
        return "".join(each.value if isinstance(each, ast.Constant) else "{}" for each in node.values)
    return node.value if isinstance(node, ast.Constant) and isinstance(node.value, str) else None


def _is_translation(node):
    return isinstance(node, ast.Call) and isinstance(node.func, ast.Name) and node.func.id in TEMPLATES_OF


def _unfillable(call):
    given = {keyword.arg for keyword in call.keywords}
    wanted = set()
    for template in call.args[: TEMPLATES_OF[call.func.id]]:
        if isinstance(template, ast.JoinedStr | ast.BinOp) or (
            isinstance(template, ast.IfExp) and _text(template.body) is not None
        ):
            yield call.lineno, "a template must be one literal"
        if not isinstance(template, ast.Constant):
            return
        wanted |= placeholders(template.value)
    if not all(map(str.isidentifier, wanted)):
        yield call.lineno, "a placeholder must be a plain name"
    if call.func.id == "ngettext":
        wanted.discard("count")
    if call.func.id != "N_" and None not in given and wanted != given:
        yield call.lineno, f"its arguments and placeholders differ: {sorted(wanted ^ given)}"


def _shadowing(function):
    names = [each for each in ast.walk(function) if isinstance(each, ast.Name | ast.arg)]
    binds = [
        each
        for each in names
        if (
            each.arg == "_"
            if isinstance(each, ast.arg)
            else each.id == "_" and isinstance(each.ctx, ast.Store)
        )
    ]
    if binds and any(_is_translation(each) and each.func.id == "_" for each in ast.walk(function)):
        yield binds[0].lineno, "_ is both a throwaway name and the translator here"
