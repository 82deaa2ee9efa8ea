from argparse import ArgumentParser
from contextlib import ExitStack
from pathlib import Path
from typing import Any

from tqdm import tqdm

from annotations.commands import PlainCommand
from annotations.database import require_schema
from annotations.images.archives import archive_entries, folder_entries
from annotations.studies import imports
from annotations.studies.models import Study
from annotations.studies.services import images
from concordance.errors import InputError


class Command(PlainCommand):
    help = "Add a folder or ZIP of images to a study. Safe to run again: what is there already is passed over."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("study", help="the study's short name")
        parser.add_argument("folder", type=Path, help="a folder, with any folders inside it, or a ZIP")
        parser.add_argument("--metadata", type=Path, help="a table of lesion, patient, age, sex and site")
        parser.add_argument("--training", action="store_true", help="add them to the training set")

    def handle(self, *args: Any, **options: Any) -> None:
        require_schema()
        study = Study.objects.filter(slug=options["study"]).first()
        if study is None:
            raise InputError(f"There is no study with the short name {options['study']}.")
        path: Path = options["folder"]
        with ExitStack() as stack:
            if path.is_dir():
                entries = folder_entries(path)
            else:
                entries = stack.enter_context(archive_entries(stack.enter_context(path.open("rb"))))
            if options["metadata"]:
                table = imports.import_metadata(study=study, data=options["metadata"].read_bytes(), actor=None)
                self.stdout.write(table.description)
                if table.withdrawn:
                    self.stdout.write(f"Rows passed over, because consent was withdrawn: {table.withdrawn}.")
            bar = stack.enter_context(tqdm(total=len(entries), unit="image", disable=None))
            report = images.add_images(
                study=study,
                sources=[(entry.path, entry.read) for entry in entries],
                actor=None,
                training=options["training"],
                progress=lambda done, total: bar.update(done - bar.n),
            )
        for file in report.rejected:
            self.stderr.write(f"{file['name']}: {file['reason']}")
        summary = f"Added {report.added}, duplicates {report.duplicates}, rejected {len(report.rejected)}."
        if report.restored:
            summary += f" Missing pictures restored: {report.restored}."
        if not report.added and not report.duplicates and not report.restored:
            raise InputError(summary)
        self.stdout.write(summary)
