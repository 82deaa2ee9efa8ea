"""Label Studio's JSON and JSON-MIN exports, as the rows of its CSV export: one for each annotation."""

import json
import re
from collections import defaultdict
from collections.abc import Iterator
from typing import Any, NamedTuple

from concordance.errors import InputError
from concordance.report.language import gettext as _
from concordance.tables import limits
from concordance.tables.book import SAVE_AS
from concordance.text import thousands

JSON_START = re.compile(r'\s*\[\s*\{\s*"')
_BOOKKEEPING = frozenset(("id", "annotator", "annotation_id", "created_at", "updated_at", "lead_time", "agreement"))


class _Annotation(NamedTuple):
    annotator: Any
    number: Any
    data: dict[str, Any]
    answers: dict[str, Any]


def label_studio_rows(text: str) -> list[list[str]]:
    """The columns are the task's data (such as `image`), `annotator`, `annotation_id` and each control's name."""
    if len(text) > limits.MAX_JSON_LETTERS:
        raise InputError(
            _("A JSON export is read up to %s characters. Export it as CSV.") % thousands(limits.MAX_JSON_LETTERS)
        )
    try:
        tasks = json.loads(text)
        if not any("annotation_id" in task or {"data", "annotations"} <= set(task) for task in tasks):
            raise InputError(_("This JSON is not a table, nor an export of Label Studio. %s") % _(SAVE_AS))
        return _rows([annotation for task in tasks for annotation in _annotations(task)])
    except InputError:
        raise
    except (ValueError, LookupError, TypeError, AttributeError, RecursionError):
        raise InputError(_("This JSON is not a whole export of Label Studio. Export it again.")) from None


def _annotations(task: dict[str, Any]) -> Iterator[_Annotation]:
    """What people submitted. Skipped tasks, drafts and a model's predictions are no readings."""
    if "data" in task and "annotations" in task:
        for annotation in task["annotations"]:
            if not (annotation.get("was_cancelled") or annotation.get("skipped")):
                answers = defaultdict(list)
                for result in annotation["result"]:
                    if "from_name" in result:  # a relation between two regions has none
                        answers[result["from_name"]].append(result["value"])
                yield _Annotation(annotation.get("completed_by"), annotation.get("id"), task["data"], answers)
    elif task.get("annotation_id") not in (None, "") and not task.get("was_cancelled"):
        # JSON-MIN does not say which names are data and which are answers.
        values = {name: value for name, value in task.items() if name not in _BOOKKEEPING | {"was_cancelled"}}
        yield _Annotation(task.get("annotator"), task["annotation_id"], values, {})


def _rows(annotations: list[_Annotation]) -> list[list[str]]:
    if not annotations:
        raise InputError(_("This export of Label Studio holds no annotations."))
    controls = dict.fromkeys(name for annotation in annotations for name in annotation.answers)
    data = dict.fromkeys(name for annotation in annotations for name in annotation.data if name not in controls)
    header = [*data, "annotator", "annotation_id", *controls]
    limits.check_size(len(header) * len(annotations), limits.MAX_CELLS, _("cells"))
    rows = (
        [*map(each.data.get, data), _person(each.annotator), each.number, *map(each.answers.get, controls)]
        for each in annotations
    )
    return [list(map(_cell, header)), *(list(map(_cell, row)) for row in rows)]


def _person(annotator: Any) -> Any:
    return (annotator.get("email") or annotator.get("id")) if isinstance(annotator, dict) else annotator


def _cell(value: Any) -> str:
    """One choice, text or number stands alone. Anything else, such as several choices or regions, is JSON."""
    match value:
        case [{"choices": [one]} | {"text": [one]} | {"rating": one} | {"number": one} as result] if len(result) == 1:
            value = one
        case [{"choices": _} as result] if len(result) == 1:
            value = result
    if value is None:
        return ""
    text = value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)
    return text.encode(errors="replace").decode()  # JSON can spell half a character, which nothing can store
