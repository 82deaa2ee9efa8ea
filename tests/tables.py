"""Small tables for tests, and what was read from them as plain values."""

import io

import openpyxl


def table(*lines):
    return "\n".join(lines).encode()


def workbook(**sheets):
    book = openpyxl.Workbook()
    book.remove(book.active)
    for title, rows in sheets.items():
        sheet = book.create_sheet(title)
        for row in rows:
            sheet.append(row)
    file = io.BytesIO()
    book.save(file)
    return file.getvalue()


def _texts(protocol, codes):
    return [question.answers.text(code) for question, code in zip(protocol.questions, codes, strict=True)]


def readings(read):
    labels = read.labels
    return [
        (labels.images[image], labels.raters[rater], int(occasion), *_texts(labels.protocol, codes))
        for image, rater, occasion, codes in zip(
            labels.image, labels.rater, labels.occasion, labels.answers, strict=True
        )
    ]


def answers(label_set):
    rows = zip(label_set.images, label_set.answers, strict=True)
    return {image: _texts(label_set.protocol, codes) for image, codes in rows}
