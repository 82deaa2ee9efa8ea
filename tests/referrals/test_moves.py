"""Whatever three reviewers and a referrer do, from stale pages and scripts, no letter leaves unseen."""

import random
from contextlib import suppress
from datetime import timedelta

import pytest
from django.core.exceptions import PermissionDenied
from django.db import connection, transaction

from annotations.referrals.models import Referral
from annotations.referrals.services import consultations, follow_ups, photos, priorities, referring, replies, worklist
from concordance.errors import InputError
from tests.referrals.support import api, approve, let_pass, news, page, photo, refer, referrer, reviewer, signing_form
from tests.writes.forms import forms_on

SEEDS = {"sqlite": range(40), "postgresql": range(20)}  # twenty already send a letter in every way
NAMES = ("ana", "ben", "cy")
OPINIONS = [("nevus", "reassure")] * 3 + [
    ("SK", "reassure"),
    ("BCC", "biopsy"),
    ("melanoma", "biopsy"),
    ("melanoma", "reassure"),
]


class Case:
    """Each piece of news and each advice is a word of its own, which is looked for on the signer's screen."""

    def __init__(self):
        self.information, self.words, self.checked = [], 0, set()
        self.shown = dict.fromkeys(NAMES, "")
        self.seen_when_signing = {}  # by letter: all that its author had been shown
        self.previews, self.actor, self.ways_sent = {}, None, set()

    def word(self, kind):
        self.words += 1
        return f"{kind}{self.words}x"

    def look(self, who, response):
        self.shown[who] += response.text
        return response

    def signs(self, who, act):
        """Notes what they had been shown before any letter that `act` signs or sends."""
        shown, before = self.shown[who], set(self.referral.letters.values_list("pk", "number"))
        response, self.actor = act(), who
        for letter in self.referral.letters.filter(opinion__author__username=who):
            if (letter.pk, letter.number) not in before:
                self.seen_when_signing[letter.pk] = shown
        return response

    def refer(self, priority, asks, signs):
        for name in NAMES:
            reviewer(name)
        self.referral = refer(priority=priority, photos=[photo(), photo()])
        for colleague in NAMES[1 : asks + 1]:
            consultations.ask_colleagues(
                referral=self.referral, actor=reviewer("ana"), colleagues=[reviewer(colleague)]
            )
        for who in NAMES:
            self.open_the_case(who)
        if asks and (signs or priority == "routine"):  # a letter that waits is the one that can go stale
            self.write_on_the_page("ana", ("nevus", "reassure"), urgent=False, sends=False, at_once=True)

    def open_the_case(self, who):
        self.look(who, page(self.referral, who))

    def write_on_the_page(self, who, opinion, urgent, sends, at_once):
        forms = {form.data.get("action"): form for form in forms_on(self.look(who, page(self.referral, who)))}
        form = (sends and forms.get("send")) or forms.get("sign") or forms.get("addendum")
        if form:
            typed = {"diagnosis": opinion[0], "outcome": opinion[1], "advice": self.word("advice"), "text": "Why"}
            self.keep(who, form.send(**typed, urgent="on" if urgent else None))
        if at_once and who in self.previews:
            self.sign(who, ticks=True)

    def keep(self, who, response):
        self.previews.pop(who, None)
        if 'name="letter"' in response.text:
            self.previews[who] = self.look(who, response)

    def sign_an_open_letter(self, pick, ticks):
        self.sign(sorted(self.previews)[pick % len(self.previews)], ticks)

    def sign(self, who, ticks):
        preview = self.previews[who]
        self.keep(who, self.signs(who, lambda: approve(preview) if ticks else signing_form(preview).send()))

    def act_by_script(self, who, opinion, urgent, sends):
        has_signed = self.referral.opinions.filter(author__username=who).exists()
        route = "opinions/" if not has_signed else "reply/" if sends else "addenda/"
        body = {"diagnosis": opinion[0], "outcome": opinion[1], "advice": self.word("advice"), "text": "Why"}
        self.shown[who] += body["advice"]
        self.signs(who, lambda: api(self.referral, who, route, **body, urgent=urgent))

    def tell(self, how):
        word, by = self.word("news"), {"referral": self.referral, "actor": referrer()}
        with suppress(InputError):
            if how == "message":
                referring.add_information(**by, text=word)
            elif how == "details":
                referring.correct_details(**by, site_words=word)
            elif how == "priority":
                priorities.change_priority(**by, priority="urgent", reason=word)
            elif wrong := self.referral.photos.filter(set_aside_at=None).first():
                photos.set_photo_aside(photo=wrong, actor=referrer(), reason=word)
            else:
                return
            self.information.append(word)
            assert "unread" in self.referral.concerns

    def move(self, who, move):
        by = {"referral": self.referral, "actor": reviewer(who)}
        with suppress(InputError, PermissionDenied):
            if move == "ask":
                worklist.ask_for_information(**by, text="How long?")
            elif move == "consult":
                consultations.ask_colleagues(**by, colleagues=[reviewer(NAMES[NAMES.index(who) - 1])])
            else:
                {"claim": worklist.claim, "release": worklist.release, "decline": consultations.decline}[move](**by)

    def wait(self, time):
        let_pass(self.referral, seconds=time.total_seconds())
        replies.end_lapsed_claims()
        follow_ups.send_reminders()

    def every_letter_was_seen_against_the_latest_information(self):
        self.referral = referral = Referral.objects.get(pk=self.referral.pk)
        stances = {
            (each.statement.diagnosis.words == "Melanoma", each.statement.outcome) for each in referral.opinions.all()
        }
        for letter in referral.letters.exclude(number=None).exclude(pk__in=self.checked):
            self.checked.add(letter.pk)
            seen = self.seen_when_signing[letter.pk]
            assert [word for word in (*self.information, letter.statement.advice) if word not in seen] == []
            by_its_author = self.actor == letter.opinion.author.username
            assert by_its_author or len(stances) == 1, "only a person settles a disagreement"
            self.ways_sent.add(("author" if by_its_author else "service", letter.number > 1, bool(self.information)))
        self.actor = None

    def a_suspected_melanoma_is_urgent_and_the_referrer_knows(self):
        if any(each.statement.diagnosis.words == "Melanoma" for each in self.referral.opinions.all()):
            assert Referral.objects.get(pk=self.referral.pk).priority == "urgent"
            assert "cancer_suspected" in news("referrer")


def random_move(case, rng):
    who, opinion, urgent, sends = rng.choice(NAMES), rng.choice(OPINIONS), rng.random() < 0.15, rng.random() < 0.5
    moves = [
        (1, case.open_the_case, who),
        (4, case.write_on_the_page, who, opinion, urgent, sends, rng.random() < 0.5),
        (3 * bool(case.previews), case.sign_an_open_letter, rng.randrange(3), rng.random() < 0.6),
        (3, case.act_by_script, who, opinion, urgent, sends),
        (3, case.tell, rng.choice(["message", "details", "retraction", "priority"])),
        (3, case.move, who, rng.choice(["claim", "release", "ask", "decline", "consult"])),
        (2, case.wait, rng.choice([timedelta(hours=1), timedelta(days=30)])),
    ]
    return rng.choices(moves, [weight for weight, *_ in moves])[0][1:]


@pytest.mark.slow
@pytest.mark.django_db
@pytest.mark.both_databases
def test_no_reply_leaves_that_its_signer_has_not_seen_against_the_latest_information():
    ways_sent = set()
    for seed in SEEDS[connection.vendor]:
        rng, case = random.Random(seed), Case()
        with transaction.atomic():
            case.refer(rng.choice(["routine", "routine", "urgent"]), asks=rng.randrange(3), signs=rng.random() < 0.5)
            for _ in range(12):
                case.every_letter_was_seen_against_the_latest_information()
                move, *arguments = random_move(case, rng)
                print(seed, move.__name__, *arguments)  # shown if it fails
                move(*arguments)
                case.a_suspected_melanoma_is_urgent_and_the_referrer_knows()
            case.every_letter_was_seen_against_the_latest_information()
            transaction.set_rollback(True)
        ways_sent |= case.ways_sent
    assert {("author", False, True), ("author", True, True), ("service", False, False)} <= ways_sent
