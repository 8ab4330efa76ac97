"""Lists the literal variables and programs in each Python file below a folder.

It is an independent reader, built on CPython's own parser. It follows import
aliases and names that a module assigns once, and prints JSON.
"""
import ast, collections, json, os, pathlib, sys

STARTS = {"os.system", "os.popen", "os.execv", "os.execvp", "os.execve", "os.execvpe", "os.execl", "os.execlp",
          "asyncio.create_subprocess_exec", "asyncio.create_subprocess_shell"}
STARTS |= {"subprocess." + f for f in "run call check_call check_output Popen getoutput getstatusoutput".split()}
LOOKS_UP = {"os.getenv", "os.environ.get", "os.environ.pop", "os.environ.setdefault"}


def literals(tree):
    nodes = list(ast.walk(tree))
    aliases, stores = {}, collections.Counter()
    for n in nodes:
        if isinstance(n, ast.Import):
            aliases.update({a.asname: a.name for a in n.names if a.asname})
        elif isinstance(n, ast.ImportFrom):
            aliases.update({a.asname or a.name: f"{n.module}.{a.name}" for a in n.names})
        elif isinstance(n, ast.Name) and isinstance(n.ctx, ast.Store):
            stores[n.id] += 1
        elif isinstance(n, ast.arg):
            stores[n.arg] += 1
    constants = {n.targets[0].id: n.value for n in tree.body
                 if isinstance(n, ast.Assign) and isinstance(n.targets[0], ast.Name) and stores[n.targets[0].id] == 1}

    def dotted(n):
        if isinstance(n, ast.Attribute):
            return f"{dotted(n.value)}.{n.attr}"
        return aliases.get(n.id, n.id) if isinstance(n, ast.Name) else "?"

    def resolved(n):
        return constants.get(n.id, n) if isinstance(n, ast.Name) else n

    def text(n):
        n = resolved(n)
        return n.value if isinstance(n, ast.Constant) and isinstance(n.value, str) else None

    def program(n):
        n = resolved(n)
        if isinstance(n, ast.BinOp) and isinstance(n.op, ast.Add) and isinstance(resolved(n.left), ast.List):
            return program(n.left)
        if isinstance(n, (ast.List, ast.Tuple)) and n.elts:
            return text(n.elts[0])
        if isinstance(n, ast.JoinedStr) and n.values and " " in (text(n.values[0]) or ""):
            n = n.values[0]
        return next(iter((text(n) or "").split()), None)

    for n in nodes:
        if isinstance(n, ast.Call) and n.args and dotted(n.func) in LOOKS_UP:
            yield "env:read", text(n.args[0]), n.lineno
        elif isinstance(n, ast.Call) and n.args and dotted(n.func) in STARTS:
            yield "exec:run", os.path.basename(program(n.args[0]) or ""), n.lineno
        elif isinstance(n, ast.Subscript) and isinstance(n.ctx, ast.Load) and dotted(n.value) == "os.environ":
            yield "env:read", text(n.slice), n.lineno
        elif isinstance(n, ast.Compare) and isinstance(n.ops[0], (ast.In, ast.NotIn)) and dotted(n.comparators[0]) == "os.environ":
            yield "env:read", text(n.left), n.lineno


files = {}
for file in sorted(pathlib.Path(sys.argv[1]).rglob("*.py")):
    try:
        tree = ast.parse(file.read_bytes())
    except (SyntaxError, ValueError, OSError):
        continue
    files[str(file)] = [{"Kind": k, "Name": name, "Line": line} for k, name, line in literals(tree) if name]
json.dump(files, sys.stdout)
