"""How other sets of inputs are declared, as changes to a study's own."""

from collections.abc import Mapping
from typing import Annotated, Any

from pydantic import BeforeValidator, Field

from statewise.choice.covariates.settings import Inputs, Names
from statewise.errors import InputError, suggest
from statewise.support.settings import Settings

MAX_SETS = 30  # each is fitted on every fold

OneOrMore = Annotated[
    Names, BeforeValidator(lambda given: [given] if isinstance(given, str) else given)
]


class CovariateSet(Settings):
    """The study's inputs, with these changes."""

    without: OneOrMore = Field(default_factory=list)
    """Inputs to leave out, of the choices and of the transitions. Those made from them stay."""
    extra_choice_inputs: OneOrMore = Field(default_factory=list)
    """Covariates or columns to add to the choice inputs."""
    extra_transition_inputs: OneOrMore = Field(default_factory=list)
    """Covariates or columns to add to the transition inputs."""
    choice_inputs: OneOrMore | None = None
    """A whole list, in place of the study's."""
    transition_inputs: OneOrMore | None = None
    """A whole list, in place of the study's; `[]` for fixed transitions."""

    def applied_to(self, own: Inputs, where: str) -> Inputs:
        lists = {}
        for key in ("choice_inputs", "transition_inputs"):
            names = getattr(own if getattr(self, key) is None else self, key)
            lists[key] = [*names, *getattr(self, f"extra_{key}")]
        known = [name for names in lists.values() for name in names]
        for name in self.without:
            if name not in known:
                raise InputError(f"In {where}: {name!r} is not an input. {suggest(name, known)}")
        kept = {key: [n for n in names if n not in self.without] for key, names in lists.items()}
        if not kept["choice_inputs"]:
            raise InputError(f"In {where}: no choice input is left. Keep at least `bias`.")
        return Inputs.parse({"covariates": own.covariates, **kept}, where).only_inputs()


def inputs_of_sets(
    own: Inputs, sets: Mapping[str, CovariateSet | Mapping[str, Any]]
) -> dict[str, Inputs]:
    """Each set's inputs, with only the declarations that it needs. No two may be the same."""
    found, seen = {}, {_members(own): "the study itself"}
    for name, changes in sets.items():
        where = f"the covariate set {name!r}"
        found[name] = CovariateSet.parse(changes, where).applied_to(own, where)
        if (first := seen.setdefault(_members(found[name]), where)) != where:
            raise InputError(f"The covariate set {name!r} has the same inputs as {first}.")
    return found


def _members(inputs: Inputs) -> tuple[frozenset[str], frozenset[str]]:
    return frozenset(inputs.choice_inputs), frozenset(inputs.transition_inputs)
