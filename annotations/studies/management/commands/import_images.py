from argparse import ArgumentParser
from collections.abc import Sequence
from contextlib import ExitStack
from pathlib import Path
from typing import Any

from tqdm import tqdm

from annotations.commands import PlainCommand
from annotations.database import require_schema
from annotations.studies import imports, mixed_uploads, selectors
from annotations.studies.imports.enclosed_tables import EnclosedTables
from annotations.studies.models import Study
from annotations.studies.services.attaching import ImagesReport
from annotations.studies.services.file_matching import FileMatching
from annotations.studies.services.images import Source
from concordance.cli.table_flags import TableFlags
from concordance.errors import InputError
from concordance.pictures.archives import archive_entries, folder_entries
from concordance.tables.doubts import Doubtful, told

FLAGS = TableFlags()


class Command(PlainCommand):
    help = (
        "Add a folder or ZIP of images to a study, with any tables in it. "
        "Safe to run again: what is there already is passed over."
    )

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("study", help="the study's short name")
        parser.add_argument("folder", type=Path, help="a folder, with any folders inside it, or a ZIP")
        parser.add_argument(
            "--metadata", type=Path, help="a table of lesion, patient, age, sex, site and other details"
        )
        parser.add_argument("--training", action="store_true", help="add them to the training set")
        parser.add_argument("--dry-run", action="store_true", help="say how names would match, and store nothing")
        FLAGS.add_to(parser, "how to read --metadata")

    def handle(self, *args: Any, **options: Any) -> None:
        require_schema()
        study = Study.objects.filter(slug=options["study"]).first()
        if study is None:
            raise InputError(f"There is no study with the short name {options['study']}.")
        if FLAGS.mapping(options).to_json() and not options["metadata"]:
            raise InputError("--mapping says how to read a table. Name that table with --metadata.")
        try:
            self._run(study, options)
        except Doubtful as error:
            raise InputError(told(error.doubts, FLAGS.remedy)) from None

    def _run(self, study: Study, options: dict[str, Any]) -> None:
        folder, metadata = options["folder"], options["metadata"]
        table: dict[str, Any] = {}
        with ExitStack() as stack:
            if folder.is_dir():
                entries = folder_entries(folder)
                entries = [e for e in entries if not metadata or (folder / e.path).resolve() != metadata.resolve()]
            else:
                entries = stack.enter_context(archive_entries(stack.enter_context(folder.open("rb"))))
            sources = [(entry.path, entry.read) for entry in entries]
            if metadata:  # a table that will be refused is refused before any picture goes in
                mapping = FLAGS.mapping(options).to_json() or None  # None asks for the remembered one
                table = {"study": study, "data": metadata.read_bytes(), "mapping": mapping}
                preview = imports.preview_table(purpose="metadata", **table)
                FLAGS.settle(preview.proposal, options)
                if options["dry_run"]:
                    self.stdout.write(preview.report["description"])
            if options["dry_run"]:
                self._foresee(study, sources)
                return
            bar = stack.enter_context(
                tqdm(total=len(mixed_uploads.pictures_among(sources)), unit="image", disable=None)
            )
            report = mixed_uploads.take_in(
                sources,
                EnclosedTables(study, actor=None),
                training=options["training"],
                progress=lambda done, total: bar.update(done - bar.n),
            )
        self._list_files(report)
        summary = f"Added {report.added}, duplicates {report.duplicates}, rejected {len(report.rejected)}."
        if report.restored:
            summary += f" Missing pictures restored: {report.restored}."
        if metadata:
            imported = imports.import_metadata(actor=None, file_name=metadata.name, **table)
            self.stdout.write(imported.description)
            if imported.withdrawn:
                self.stdout.write(f"Rows passed over, because consent was withdrawn: {imported.withdrawn}.")
        self._list_unmatched(study)
        any_table = any(each["import_id"] for each in report.tables)
        if not (report.added or report.duplicates or report.restored or any_table):
            raise InputError(summary)
        self.stdout.write(summary)

    def _foresee(self, study: Study, sources: Sequence[Source]) -> None:
        """By names alone: no picture is opened, so duplicates and damaged files do not show."""
        matching = FileMatching(study, [path for path, _ in mixed_uploads.pictures_among(sources)])
        for name in matching.names.values():
            if image := matching.image_awaiting(name):
                self.stdout.write(f"{name.shown}: would join the readings of {image}.")
            elif matching.is_expected:
                self.stdout.write(_unmatched(name.shown, matching.candidates(name)))
        for path, _ in mixed_uploads.tables_among(sources):
            self.stdout.write(f"{path}: would be read as a table, after the pictures.")
        self.stdout.write(f"Dry run: nothing was stored. Files that would be read as pictures: {len(matching.names)}.")

    def _list_files(self, report: ImagesReport) -> None:
        for file in report.rejected:
            self.stderr.write(f"{file['name']}: {file['reason']}")
        for file in report.duplicate_files:
            self.stdout.write(f"{file['name']}: the same picture as {file['same_as']}. {file.get('note', '')}".strip())
        for file in report.renamed:
            self.stdout.write(f"{file['name']}: added as {file['image']}, since another image has its name.")
        for new in report.unmatched:
            self.stdout.write(_unmatched(new["name"], new["candidates"]))
        for file in report.passed_over:
            self.stdout.write(f"{file['name']}: a licence or note, which is not kept.")
        for table in report.tables:
            if table["import_id"]:
                self.stdout.write(f"{table['name']}: imported as {table['purpose']}. {table['message']}")
            else:
                remedy = ", or name it with --metadata and --mapping" if table["purpose"] in ("", "metadata") else ""
                cause = f"{table['name']}: Not imported. {table['message']}"
                self.stderr.write(f"{cause} Import it on the study's Import page{remedy}.")

    def _list_unmatched(self, study: Study) -> None:
        unmatched = selectors.unmatched_names(study)
        for name in unmatched["without_picture"]:
            self.stdout.write(f"{name}: has readings, but no picture.")
        for name in unmatched["waiting"]:
            self.stdout.write(f"{name}: a row of a table waits for this image.")


def _unmatched(name: str, candidates: list[str]) -> str:
    return f"{name}: matches no readings." + (f" It may belong to {', '.join(candidates)}." if candidates else "")
