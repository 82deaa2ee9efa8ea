"""The kinds of question. A file in this folder that defines a named `Kind` adds one: see docs/architecture.md."""

from importlib import import_module
from pkgutil import iter_modules

from concordance.protocol.kinds.kind import DEFINED, Kind

for _module in iter_modules(__path__):
    import_module(f"{__name__}.{_module.name}")

KINDS: dict[str, type[Kind]] = {kind.name: kind for kind in sorted(DEFINED, key=lambda kind: kind.place)}
