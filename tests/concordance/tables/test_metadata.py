import pytest

from concordance.errors import InputError
from concordance.tables import ImageMetadata, read_metadata
from tests.tables import table


def test_details_are_keyed_by_image_and_unknowns_are_blank():
    read = read_metadata(
        table(
            "isic_id,patient_id,lesion_id,age_approx,sex,anatom_site_general,name",
            "a.JPG,P1,L1,45.0,F,head/neck,x",
            "b,,,0,unknown,unknown,y",
            "b,,,,,,",
        )
    )
    assert read.rows == {"a": ImageMetadata("L1", "P1", 45, "female", "head/neck"), "b": ImageMetadata(age=0)}
    assert "passed over: name" in read.description


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (table("image,age", "a,40", "b,1961"), r"Row 3, column B \(age\)"),
        (table("image,sex", "a,1"), r"Row 2, column B \(sex\)"),
        (table("image,patient", "a,P1", "a.jpg,P2"), "Rows 2 and 3"),
        (table("image,name", "a,Ann"), "No column holds details"),
        (table("lesion_id,age", "L1,40"), "No column names the images"),
    ],
)
def test_faults_are_named(content, message):
    with pytest.raises(InputError, match=message):
        read_metadata(content)
