"""The seven response models of Nishio et al., as one model with three switches.

For case i of true class s, rater j answers t with probability softmax over t of z = α θ[j,s,t] + β.
α and β are indexed by the answer t. The paper prints s, under which β would cancel out of the softmax.
"""

from dataclasses import dataclass
from typing import Literal, get_args

from concordance.errors import InputError
from concordance.report.language import gettext as _

Form = Literal["original", "a", "b", "r"]
Prior = Literal["half-normal", "gamma"]
FORMS: tuple[Form, ...] = get_args(Form)
PRIORS: tuple[Prior, ...] = get_args(Prior)

NORMAL_SD = 2.0  # of the prior on θ and on β
HALF_NORMAL_SCALE = 10.0
GAMMA_SHAPE = 2.0
GAMMA_RATE = 2.0


@dataclass(frozen=True)
class Model:
    """`original` is θ + β[i,t]; `a` is α[i,t] θ + β[t]; `b` is α[t] θ + β[i,t]; `r` is α[i,t] θ + β[i,t].

    `prior` is that of α. The original has no α, so its prior is always None.
    """

    form: Form = "r"
    prior: Prior | None = "half-normal"

    def __post_init__(self) -> None:
        if self.form not in FORMS:
            raise InputError(
                _("There is no model %(form)s. The models are %(forms)s.")
                % {"form": self.form, "forms": ", ".join(FORMS)}
            )
        if self.form == "original":
            object.__setattr__(self, "prior", None)
        elif self.prior not in PRIORS:
            raise InputError(
                _("There is no prior %(prior)s. The priors are %(priors)s.")
                % {"prior": self.prior, "priors": ", ".join(PRIORS)}
            )

    @property
    def key(self) -> str:
        return f"{self.form}-{self.prior}" if self.prior else self.form

    @property
    def title(self) -> str:
        return f"2PL-MDNRM {self.form} ({self.prior})" if self.prior else "Original MDNRM"

    @property
    def has_alpha(self) -> bool:
        return self.form != "original"

    @property
    def alpha_per_case(self) -> bool:
        return self.form in ("a", "r")

    @property
    def beta_per_case(self) -> bool:
        return self.form != "a"

    @classmethod
    def from_key(cls, key: str) -> "Model":
        for model in MODELS:
            if model.key == key:
                return model
        raise InputError(
            _("There is no model %(key)s. The models are %(models)s.")
            % {"key": key, "models": ", ".join(model.key for model in MODELS)}
        )


DEFAULT_MODEL = Model()
MODELS = (Model("original"), *(Model(form, prior) for form in FORMS[1:] for prior in PRIORS))
