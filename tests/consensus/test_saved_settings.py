import json

import pytest

from concordance.cli.saved_settings import load_settings
from concordance.errors import InputError


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ([], "an object"),
        ({"questions": []}, "holds only method"),
        ({"method": "best"}, "no method best"),
        ({"anchor": "no"}, "true or false"),
        ({"seniority": {"R1": "high"}}, "a number"),
        ({"agreement_images": "all"}, "a list of image names"),
    ],
)
def test_a_wrong_settings_file_is_refused_by_its_cause(tmp_path, content, cause):
    (path := tmp_path / "settings.json").write_text(json.dumps(content))
    with pytest.raises(InputError, match=f"settings.json: .*{cause}"):
        load_settings(str(path))
