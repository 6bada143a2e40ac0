"""Add to an SBML model, leaving its ids, names and annotations as they are."""

from collections.abc import Iterable, Mapping

import libsbml
import sympy as sp

from petabval.model.document import parse_sbml, promote_local_parameters
from petabval.model.mathml import to_mathml, tree
from petabval.model.symbols import names_in, symbol
from petabval.model.system import read_system


class Editor:
    def __init__(self, sbml: str, taken: Iterable[str] = ()) -> None:
        """New ids avoid the model's own and those in `taken`."""
        self.system = read_system(sbml)
        self._document = parse_sbml(sbml)
        self._model = self._document.getModel()
        elements = self._model.getListOfAllElements()
        self._taken = {*taken, *self.system.ids, *(e.getIdAttribute() for e in elements)}
        self._ruled = set(self.system.rate_rules)
        self._likes: dict[str, str] = {}  # each new state's model

    def text(self) -> str:
        return str(libsbml.writeSBMLToString(self._document))

    def new_id(self, wanted: str) -> str:
        name, count = wanted, 1
        while name in self._taken:
            count += 1
            name = f"{wanted}_{count}"
        self._taken.add(name)
        return name

    def add_parameter(self, wanted: str, value: float = 0.0) -> sp.Symbol:
        parameter = self._model.createParameter()
        parameter.setId(self.new_id(wanted))
        parameter.setValue(value)
        parameter.setConstant(True)
        return symbol(parameter.getId())

    def add_state(self, wanted: str, like: str) -> str:
        """One that starts empty, and has the kind, the compartment and the units of `like`."""
        if like in self._ruled:
            name = self.add_rate_rule(wanted)
        else:
            original, species = self._model.getSpecies(like), self._model.createSpecies()
            species.setId(name := self.new_id(wanted))
            species.setCompartment(original.getCompartment())
            species.setHasOnlySubstanceUnits(original.getHasOnlySubstanceUnits())
            species.setConversionFactor(original.getConversionFactor())
            species.setInitialAmount(0)
            species.setBoundaryCondition(False)
            species.setConstant(False)
        self._likes[name] = self._likes.get(like, like)
        return name

    def add_rate_rule(self, wanted: str) -> str:
        """A state that stays at zero until something is added to its derivative."""
        name = self.add_parameter(wanted).name
        self._model.getParameter(name).setConstant(False)
        rule = self._model.createRateRule()
        rule.setVariable(name)
        rule.setMath(to_mathml(sp.S.Zero))
        self._ruled.add(name)
        return name

    def promote_local_parameters(self) -> None:
        promote_local_parameters(self._document)
        self._model = self._document.getModel()

    def set_initial(self, state: str, formula: sp.Expr) -> None:
        if (self._document.getLevel(), self._document.getVersion()) < (2, 2):
            self._upgrade()  # earlier versions cannot say it
        self._model.removeInitialAssignment(state)
        assignment = self._model.createInitialAssignment()
        assignment.setSymbol(state)
        assignment.setMath(to_mathml(formula))

    def _upgrade(self) -> None:
        """To Level 2 Version 4, in which notes that are not XHTML are an error."""
        self._document.setLevelAndVersion(2, 4, False)
        self._model = self._document.getModel()
        for element in [self._document, *self._document.getListOfAllElements()]:
            if element.isSetNotes() and element.setNotes(element.getNotesString()):
                element.unsetNotes()

    def add_rule(self, wanted: str, formula: sp.Expr) -> sp.Symbol:
        name = self.add_parameter(wanted)
        self._model.getParameter(name.name).setConstant(False)
        rule = self._model.createAssignmentRule()
        rule.setVariable(name.name)
        rule.setMath(to_mathml(formula))
        return name

    def add_flux(self, wanted: str, change: Mapping[str, float], rate: sp.Expr) -> str:
        """Add a reaction. States with a rate rule take their share of it as a term."""
        reaction_id = self.new_id(wanted)
        for state in sorted(change.keys() & self._ruled):
            rule = self._model.getRule(state)
            term = change[state] * self.per_extent(state) * rate
            total = _operate(libsbml.AST_PLUS, rule.getMath(), to_mathml(term))
            rule.setMath(to_mathml(term) if rule.getFormula() == "0" else total)
        reacting = {k: v for k, v in change.items() if k not in self._ruled}
        if reacting:
            reaction = self._model.createReaction()
            reaction.setId(reaction_id)
            reaction.setReversible(False)
            reaction.setFast(False)
            for name, amount in reacting.items():
                reference = reaction.createProduct() if amount > 0 else reaction.createReactant()
                _refer(reference, name, abs(amount))
            reaction.createKineticLaw().setMath(to_mathml(rate))
            self._declare_modifiers(reaction, rate)
        return reaction_id

    def add_to_derivative(self, wanted: str, state: str, term: sp.Expr) -> None:
        """Add a term, in the units of the state per time, to the state's derivative."""
        reaction_id = self.add_flux(wanted, {state: 1}, term / self.per_extent(state))
        if reaction := self._model.getReaction(reaction_id):
            reaction.setReversible(True)

    def per_extent(self, state: str) -> sp.Expr:
        species = self.system.species.get(self._likes.get(state, state))
        return species.per_extent if species else sp.S.One

    def scale_reaction(self, reaction_id: str, factor: sp.Expr) -> None:
        reaction = self._model.getReaction(reaction_id)
        law = reaction.getKineticLaw()
        law.setMath(_operate(libsbml.AST_TIMES, law.getMath(), to_mathml(factor)))
        self._declare_modifiers(reaction, factor)

    def replace_in_reaction(self, reaction_id: str, name: str, formula: sp.Expr) -> None:
        reaction = self._model.getReaction(reaction_id)
        law = reaction.getKineticLaw()
        math = _operate(
            libsbml.AST_TIMES, law.getMath(), to_mathml(sp.S.One)
        )  # a bare name has no arguments
        math.replaceArgument(name, to_mathml(formula))
        law.setMath(math.getChild(0))
        if name not in names_in(formula):
            reaction.removeModifier(name)

    def divert(self, reaction_id: str, products: Mapping[str, float], into: str) -> None:
        """Let a reaction make one `into` in place of these amounts of its products."""
        reaction = self._model.getReaction(reaction_id)
        made = next(r for r in self.system.reactions if r.id == reaction_id).products
        for name, amount in products.items():
            while reaction.removeProduct(name):
                pass
            if kept := float(made[name]) - amount:
                _refer(reaction.createProduct(), name, kept)
        _refer(reaction.createProduct(), into, 1)
        self._declare_modifiers(reaction, self.system.rules[reaction_id])

    def remove_reaction(self, reaction_id: str) -> None:
        formulas = [*self.system.rules.values(), *self.system.initial.values()]
        formulas += [self.system.rhs[name] for name in self.system.rate_rules]
        if any(reaction_id in names_in(formula) for formula in formulas):
            self.scale_reaction(reaction_id, sp.S.Zero)  # other formulas read its rate
        else:
            self._model.removeReaction(reaction_id)

    def set_rate_rule(self, state: str, formula: sp.Expr) -> None:
        self._model.getRule(state).setMath(to_mathml(formula))

    def _declare_modifiers(self, reaction: libsbml.Reaction, formula: sp.Expr) -> None:
        for name in filter(self._model.getSpecies, sorted(names_in(formula))):
            roles = (reaction.getReactant, reaction.getProduct, reaction.getModifier)
            if all(role(name) is None for role in roles):
                reaction.createModifier().setSpecies(name)


def _refer(reference: libsbml.SpeciesReference, species: str, amount: float) -> None:
    reference.setSpecies(species)
    reference.setStoichiometry(amount)
    reference.setConstant(True)


def _operate(operator: int, left: libsbml.ASTNode, right: libsbml.ASTNode) -> libsbml.ASTNode:
    return tree(operator, left.deepCopy(), right.deepCopy())
