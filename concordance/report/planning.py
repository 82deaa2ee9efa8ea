"""A plan of a study's size, in words, as a table and as a plot."""

from concordance.planning.plans import MOST_IMAGES, AucDifference, KappaInterval, KappaTest, Plan
from concordance.report import numbers
from concordance.report.figure import Line, LinePlot, Scale
from concordance.report.language import gettext as _
from concordance.report.section import Section
from concordance.report.table import Cell, Row, Table


def aim_in_words(plan: Plan) -> str:
    """Returns what the `plan` is for, as the end of a sentence."""
    aim = plan.aim
    words = {name: numbers.briefly(value) for name, value in aim.to_dict().items() if isinstance(value, float | int)}
    words["level"] = _share(1 - aim.alpha)
    if isinstance(aim, KappaInterval):
        said = _(
            "for the %(level)s interval around an expected kappa of %(kappa)s to lie within %(lower)s to %(upper)s, "
            "at a prevalence of %(prevalence)s"
        )
        return said % {**words, "prevalence": _share(aim.prevalence)}
    if isinstance(aim, KappaTest):
        said = _(
            "to tell a kappa of %(kappa)s from %(null)s with %(power)s power, at a prevalence of %(prevalence)s and a "
            "two-sided significance level of %(alpha)s"
        )
        return said % {**words, "prevalence": _share(aim.prevalence), "power": _share(aim.power)}
    assert isinstance(aim, AucDifference)
    said = _(
        "to find a difference of %(effect)s in mean AUC between two rounds with %(power)s power, at a two-sided "
        "significance level of %(alpha)s, given the variances of a pilot of %(cases)s cases"
    )
    return said % {**words, "power": _share(aim.power), "cases": numbers.count(aim.pilot.cases)}


def _share(share: float) -> str:
    return f"{numbers.briefly(round(100 * share, 6))}%"


def sentences(plan: Plan) -> list[str]:
    """Returns what the `plan` needs, and by which method."""
    words = {"raters": plan.raters, "aim": aim_in_words(plan), "n": numbers.count(plan.needed or MOST_IMAGES)}
    if plan.needed:
        said = [_("With %(raters)d raters who each read every image, %(n)s images are needed %(aim)s.") % words]
    else:
        said = [_("With %(raters)d raters, not even %(n)s images are enough %(aim)s.") % words]
    if plan.images and plan.reached is not None and plan.images != plan.needed:
        if isinstance(plan.aim, KappaInterval):
            figure, text = numbers.decimal(plan.reached), _("With %(n)s images, the interval would be %(figure)s wide.")
        else:
            figure, text = numbers.probability(plan.reached), _("With %(n)s images, the power would be %(figure)s.")
        said.append(text % {"n": numbers.count(plan.images), "figure": figure})
    if isinstance(plan.aim, AucDifference):
        method = _(
            "This is by the method of Hillis, Obuchowski and Berbaum (2011), with readers and cases both random, and "
            "the pilot's share of positive cases."
        )
    else:
        method = _("This is by the goodness-of-fit method of Donner and Eliasziw (1992), for a yes-or-no question.")
    return [*said, method]


def alternatives(plan: Plan) -> Table:
    """Returns what other numbers of raters would need for the aim of the `plan`."""
    rounds = 2 if isinstance(plan.aim, AucDifference) else 1
    rows = [
        Row(
            str(need.raters),
            [Cell(numbers.count(need.images)), Cell(numbers.count(rounds * need.images * need.raters))]
            if need.images
            else [Cell(_("out of reach")), Cell()],
            strong=need.raters == plan.raters,
        )
        for need in plan.alternatives
    ]
    return Table(
        _("The same aim with other numbers of raters."), [_("Raters"), _("Images"), _("Readings in all")], rows
    )


def plot(plan: Plan) -> LinePlot:
    """Returns the power, or the interval's width, against the number of images, for the `plan` and its neighbours."""
    aim, most = plan.aim, plan.courses[0].images[-1]
    if isinstance(aim, KappaInterval):
        widest = max(course.reached[0] for course in plan.courses)
        up, goal = Scale(_("Width of the interval"), (0, widest)), aim.upper - aim.lower
    else:
        assert isinstance(aim, KappaTest | AucDifference)
        up, goal = Scale(_("Power"), (0, 1), in_percent=True), aim.power
    chosen = (plan.images, plan.reached) if plan.images and plan.reached is not None else None
    lines = [
        Line(
            _("%d raters") % course.raters,
            style,
            list(zip(course.images, course.reached, strict=True)),
            chosen if course.raters == plan.raters else None,
        )
        for style, course in enumerate(plan.courses)
    ]
    title = _("%s by the number of images. The dotted line is the aim.") % up.title
    return LinePlot(title, Scale(_("Images"), (0, most)), up, lines, [(0, goal), (most, goal)])


def plan_section(plan: Plan) -> Section:
    """Returns the `plan` for a terminal."""
    return Section(sentences=sentences(plan), tables=[alternatives(plan)])
