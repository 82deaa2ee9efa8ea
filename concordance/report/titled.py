"""A result that names its question."""

from concordance.report.language import clinical_term


class Titled:
    """`label` is stored, and is the same in every reader's JSON."""

    label: str

    @property
    def title(self) -> str:
        """The label in the reader's language, if it is a shipped protocol's."""
        return clinical_term(self.label)
