"""Small files that claim, or would grow to, more than a limit allows."""

import io
import struct
import zipfile
import zlib

from tests.images.samples import picture, saved
from tests.installation import wait_until


def png_claiming(side):
    data = bytearray(saved(picture(), "PNG"))
    data[16:24] = struct.pack(">II", side, side)
    data[29:33] = struct.pack(">I", zlib.crc32(data[12:29]))
    return bytes(data)


def zip_of_zeros(megabytes):
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w", zipfile.ZIP_DEFLATED) as archive, archive.open("a.bmp", "w") as entry:
        for _ in range(megabytes):
            entry.write(bytes(10**6))
    return buffer.getvalue()


def zip_listing(entries):
    """One stored file, listed again and again."""
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w") as archive:
        archive.writestr("a.png", b"")
        archive.filelist *= entries
    return buffer.getvalue()


def answer_to(client, request):
    """The reply's text or, for a large table, which a worker reads, the error of its job."""
    response = client.post(**request)
    if response.status_code != 202:
        assert response.status_code in (200, 400)
        return response.text
    return wait_until(lambda: client.get(response.json()["url"]).json()["error"])


def refusals():
    """For each limit: the request, under a study named `s`, and what the answer must say."""

    def images(name, content):
        return {"url": "studies/s/images/", "files": {"files": (name, content)}}

    def labels(text):
        return {"url": "studies/s/reference/", "files": {"file": ("table.csv", text.encode())}}

    protocol = {"questions": [{"key": f"q{n}"} for n in range(50_000)]}
    return {
        "pixels": (images("a.png", png_claiming(60_000)), "120 megapixels"),
        "ZIP expansion": (images("a.zip", zip_of_zeros(510)), "too large when unpacked"),
        "ZIP entries": (images("a.zip", zip_listing(250_001)), "250,000"),
        "table rows": (labels("image,BCC\n" + "a,1\n" * 5_000_001), "5,000,000 rows"),
        "table columns": (labels("image," + ",".join(f"q{n}" for n in range(100_000)) + "\na,1\n"), "2,000 columns"),
        "questions": ({"url": "studies/", "json": {"slug": "q", "title": "Q", "protocol": protocol}}, "200"),
    }
