"""The tables that the product reads and writes: readings, references, predictions and metadata, as CSV or XLSX."""

from concordance.tables.details import ImageMetadata
from concordance.tables.doubts import Doubtful
from concordance.tables.files import Source
from concordance.tables.headers import RESERVED_COLUMNS, is_reserved
from concordance.tables.label_sets import LabelSetTable, propose_label_set, read_label_set
from concordance.tables.limits import MAX_BYTES
from concordance.tables.mapping import TableMapping
from concordance.tables.metadata import MetadataTable, propose_metadata, read_metadata
from concordance.tables.names import image_key, natural_key
from concordance.tables.pairs import read_label_set_pair
from concordance.tables.purposes import likely_purposes
from concordance.tables.readings import LabelTable, propose_labels, read_labels
from concordance.tables.writing import csv_chunks
from concordance.tables.xlsx_writing import write_xlsx

__all__ = [
    "MAX_BYTES",
    "RESERVED_COLUMNS",
    "Doubtful",
    "ImageMetadata",
    "LabelSetTable",
    "LabelTable",
    "MetadataTable",
    "Source",
    "TableMapping",
    "csv_chunks",
    "image_key",
    "is_reserved",
    "likely_purposes",
    "natural_key",
    "propose_label_set",
    "propose_labels",
    "propose_metadata",
    "read_label_set",
    "read_label_set_pair",
    "read_labels",
    "read_metadata",
    "write_xlsx",
]
