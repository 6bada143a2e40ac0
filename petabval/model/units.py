"""The units that an SBML model declares, for the labels of figures."""

import libsbml

from petabval.model.symbols import TIME


def declared_units(model: libsbml.Model) -> dict[str, str]:
    def spell(unit: str) -> str:
        definition = model.getUnitDefinition(unit)
        if definition is None:
            # Level 2's defaults are rarely what the modeller meant.
            return "" if unit in ("time", "substance", "volume", "dimensionless") else unit
        parts = list(definition.getListOfUnits())
        if len(parts) == 1 and parts[0].getExponent() == 1:
            factor = parts[0].getMultiplier() * 10.0 ** parts[0].getScale()
            kind = libsbml.UnitKind_toString(parts[0].getKind())
            seconds = {1: "s", 60: "min", 3600: "h", 86400: "d"}
            if kind == "second" and factor in seconds:
                return seconds[factor]
            return kind if factor == 1 else f"{factor:g} {kind}"
        return str(definition.getName() or unit)

    units = {TIME.name: spell(model.getTimeUnits() or "time")}
    for s in model.getListOfSpecies():
        amount = spell(s.getSubstanceUnits() or model.getSubstanceUnits() or "substance")
        compartment = model.getCompartment(s.getCompartment())
        volume = spell(compartment.getUnits() or model.getVolumeUnits() or "volume")
        if s.getHasOnlySubstanceUnits():
            units[s.getId()] = amount
        elif amount and volume:
            units[s.getId()] = f"{amount} / {volume}"
    units |= {p.getId(): spell(p.getUnits()) for p in model.getListOfParameters() if p.isSetUnits()}
    return {name: unit for name, unit in units.items() if unit}
