"""Where pictures, releases and models are kept: a folder, or a bucket of an S3-compatible store."""

from importlib.util import find_spec
from typing import Any

import environ
from django.core.exceptions import ImproperlyConfigured

LARGEST_FILE_IN_MEMORY = 16 * 2**20


def configured(env: environ.Env) -> dict[str, Any]:
    """The entry for `STORAGES["default"]`. django-storages itself reads AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY."""
    if not (bucket := env.str("DERMCONSENSUS_S3_BUCKET", "")):
        return {"BACKEND": "annotations.images.storage.DurableFileStorage"}
    if not (find_spec("storages") and find_spec("boto3")):
        raise ImproperlyConfigured("DERMCONSENSUS_S3_BUCKET needs the s3 extra: pip install 'dermconsensus[s3]'")
    from botocore.config import Config

    endpoint = env.str("DERMCONSENSUS_S3_ENDPOINT", "") or None
    return {
        "BACKEND": "storages.backends.s3.S3Storage",
        "OPTIONS": {
            "bucket_name": bucket,
            "location": env.str("DERMCONSENSUS_S3_PREFIX", "").strip("/"),
            "endpoint_url": endpoint,
            "region_name": env.str("DERMCONSENSUS_S3_REGION", "us-east-1"),
            "max_memory_size": LARGEST_FILE_IN_MEMORY,
            "client_config": Config(
                s3={"addressing_style": "path" if endpoint else "auto"},
                # The defaults would hold a request for five minutes while the store hangs.
                connect_timeout=5,
                read_timeout=30,
                retries={"mode": "standard", "total_max_attempts": 2},
                # Not every compatible store knows Amazon's newer checksums.
                request_checksum_calculation="when_required",
                response_checksum_validation="when_required",
            ),
        },
    }
