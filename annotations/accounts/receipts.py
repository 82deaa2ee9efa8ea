"""Receipts of forms that were sent, so that a second sending gets the first one's answer and does nothing."""

from base64 import urlsafe_b64encode
from dataclasses import dataclass
from datetime import datetime, timedelta
from hashlib import sha256

from cryptography.fernet import Fernet
from django.db import IntegrityError, transaction
from django.utils import timezone

from annotations.accounts.models import Receipt

KEPT_FOR = timedelta(days=7)


@dataclass(frozen=True)
class Answer:
    content: bytes
    given_at: datetime


class Sending:
    """An answer may hold a token or a patient's details. It is encrypted under `fingerprint`, which is not stored."""

    def __init__(self, fingerprint: bytes) -> None:
        self._digest = sha256(fingerprint).hexdigest()
        self._cipher = Fernet(urlsafe_b64encode(fingerprint))
        self._receipt = Receipt.objects.filter(digest=self._digest)

    def claim(self) -> bool:
        """True for one caller alone, who must then `answer` or `forget`."""
        if self._receipt.exists():
            return False
        try:
            with transaction.atomic():
                Receipt.objects.create(digest=self._digest)
        except IntegrityError:
            return False
        return True

    def answer(self, content: bytes) -> None:
        self._receipt.update(answer=self._cipher.encrypt(content).decode(), at=timezone.now())

    def forget(self) -> None:
        self._receipt.delete()

    def earlier_answer(self) -> Answer | None:
        receipt = self._receipt.exclude(answer="").first()
        return Answer(self._cipher.decrypt(receipt.answer), receipt.at) if receipt else None


def clear_expired() -> None:
    Receipt.objects.filter(at__lt=timezone.now() - KEPT_FOR).delete()
