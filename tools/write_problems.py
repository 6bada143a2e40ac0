"""Write petab_problems/ from the published equations and measurements.

Usage: PETABVAL_SHARED=../shared python tools/write_problems.py [SYSTEM...]
"""

import os
import sys
from itertools import pairwise
from pathlib import Path

import hog
import numpy as np
import pandas as pd
from builder import parameter, sbml, write_problem

from petab_problems import ROOT
from petabval.problem import load_problem
from petabval.simulate import Predictor, Simulator

ONE_CONDITION = [{"conditionId": "experiment"}]
SHARED = {kind: f"{kind}.tsv" for kind in ("conditions", "observables", "measurements")}


def source(system, name="measurements"):
    return pd.read_csv(
        Path(os.environ["PETABVAL_SHARED"], "systems", system, f"{name}.tsv"), sep="\t"
    )


def around(key, value, decades=2):
    """Bounds at whole decades, so that their centre does not give the published fit away."""
    exponent = round(np.log10(value))
    return parameter(
        key, value, (float(f"1e{exponent - decades}"), float(f"1e{exponent + decades}"))
    )


def observable(key, formula, noise=None, name="", **columns):
    noise = noise or f"noiseParameter1_{key}"
    named = {"observableId": key, "observableName": name or key.removesuffix("_obs")}
    return named | {"observableFormula": formula, "noiseFormula": noise, **columns}


def measurement(key, time, value=1.0, condition="experiment", **columns):
    row = {"observableId": key, "simulationConditionId": condition}
    return row | {"time": time, "measurement": value, **columns}


def simulate(path, model, **tables):
    problem = load_problem(write_problem(path, model, **tables))
    simulator = Simulator(problem)
    return Predictor(simulator, problem.design.rows).predict(simulator.space.nominal)


def write_pair(system, correct, flawed, values, estimated, **tables):
    """A model and its flawed version, on the same data."""
    for name, model in (("correct", correct), ("flawed", flawed)):
        used = {k: v for k, v in values.items() if f'"{k}"' in model}
        rows = [around(k, v) if k in estimated else parameter(k, v) for k, v in used.items()]
        rows += tables.get("parameters", [])
        write_problem(
            ROOT / system / f"{name}.yaml", model, files=SHARED, **tables | {"parameters": rows}
        )


def simulated_measurements(path, model, values, observables, times):
    """One seeded draw with noise of 2.5 % of each series' mean, unless the noise has a formula."""
    own_noise = not observables[0]["noiseFormula"].startswith("noiseParameter")
    placeholder = {} if own_noise else {"noiseParameters": 1}
    rows = [measurement(o["observableId"], t, **placeholder) for o in observables for t in times]
    tables = {"conditions": ONE_CONDITION, "observables": observables, "measurements": rows}
    parameters = [parameter(k, v) for k, v in values.items() if f'"{k}"' in model]
    truth = simulate(path, model, files=SHARED, parameters=parameters, **tables)
    means = np.repeat(truth.y.reshape(-1, len(times)).mean(axis=1), len(times))
    sigma = truth.sigma if own_noise else np.array([float(f"{0.025 * m:.4g}") for m in means])
    data = truth.y + sigma * np.random.default_rng(0).normal(size=len(rows))
    for row, value, sd in zip(rows, data, sigma, strict=True):
        row |= {"measurement": float(f"{value:.6g}")} | dict.fromkeys(placeholder, float(sd))
    return tables


def write_hog():
    strains = {"WT": ("WT", 1, 1), "ste50D": ("Sln1", 1, 0), "ssk2D_ssk22D": ("Sho1", 0, 1)}
    keys = dict(
        zip(["Hog1PP", "GPD1_mRNA", "Gpd1_protein", "glycerol"], hog.OBSERVABLES, strict=True)
    )
    data = source("hog")
    data = data[data["source_file"].str.contains("df2A|df2B|df3A|df2C")]
    conditions, real = {}, []
    for row in data.itertuples():
        name, sln1, sho1 = strains[row.strain]
        key = f"{name}_{round(1000 * row.nacl_M)}mM"
        conditions[key] = {"conditionId": key, "conditionName": f"{name}, {row.nacl_M} M"}
        conditions[key] |= {"Sln1_active": sln1, "Sho1_active": sho1, "NaCl": row.nacl_M}
        value = row.value if row.quantity == "Hog1PP" else round(100 * row.value, 1)
        real.append(measurement(keys[row.quantity], 600 + 60 * round(row.time_min), value, key))

    def kinetic(*, simplified=False):
        rows = [
            parameter(k, v, (0.1, 10)) if k.startswith("hill") else around(k, v)
            for k, v in hog.PUBLISHED.items()
        ]
        off = "k_hog1_on_glycerol"
        return [parameter(off, 0) if simplified and r["parameterId"] == off else r for r in rows]

    noise = {
        key: "sd_Hog1PP" if key == "Hog1PP_percent" else "sd_downstream" for key in hog.OBSERVABLES
    }
    tables = {
        "conditions": list(conditions.values()),
        "observables": [
            observable(k, f, noise[k], name) for k, (name, f) in hog.OBSERVABLES.items()
        ],
        "measurements": real,
    }
    sds = [parameter(key, 8, (0.5, 100)) for key in ("sd_Hog1PP", "sd_downstream")]
    for name in ("full", "simplified"):
        rows = kinetic(simplified=name == "simplified") + sds
        files = SHARED | {"model": "hog.xml"}
        write_problem(
            ROOT / "hog" / f"{name}.yaml", hog.model(), files=files, parameters=rows, **tables
        )

    minutes = [0, 1, 2, 5, 10, 20, 30, 40, 50, 60, 80, 100, 120, 140, 160]
    series = dict.fromkeys((row["observableId"], row["simulationConditionId"]) for row in real)
    rows = [
        measurement(o, 600 + 60 * t, 1, c, noiseParameters=1) for o, c in series for t in minutes
    ]
    tables["observables"] = [
        observable(k, f, name=name) for k, (name, f) in hog.OBSERVABLES.items()
    ]
    tables["measurements"] = rows
    files = SHARED | {kind: f"design_{kind}.tsv" for kind in ("observables", "measurements")}
    plain = files | {"model": "hog.xml"}
    truth = simulate(
        ROOT / "hog/design_full.yaml", hog.model(), files=plain, parameters=kinetic(), **tables
    )
    for row, value in zip(rows, truth.y, strict=True):
        row |= {"measurement": float(f"{value:.6g}"), "noiseParameters": float(f"{value / 10:.6g}")}
    extras = list(hog.EXTRAS)
    for name, added in {
        "full": [],
        "simplified": [],
        "fps1_decay": extras[:1],
        "fps1_turnover": extras,
    }.items():
        rows = kinetic(simplified=name == "simplified") + [
            parameter(k, 0, (0, 0.01), "lin") for k in added
        ]
        path = ROOT / "hog" / f"design_{name}.yaml"
        write_problem(
            path, hog.model(added), files=files if added else plain, parameters=rows, **tables
        )


def write_jakstat():
    points = source("jakstat", "input").to_numpy()
    # A sum of ramps, which unlike `piecewise` gives the solver no events to find.
    ramps = [
        f"{u1 - u0:.6g} * min(max((time - {t0:g}) / {t1 - t0:g}, 0), 1)"
        for (t0, u0), (t1, u1) in pairwise(points)
    ]
    reactions = {
        "phosphorylation": ("STAT5 -> pSTAT5", "k_phosphorylation * pEpoR * STAT5"),
        "dimerisation": ("2 pSTAT5 -> dimer", "k_dimerisation * pSTAT5^2 / 2"),
        "nuclear_import": ("dimer -> nuclear_dimer", "k_import * dimer"),
    }
    exponents = {"k_phosphorylation": 0.31, "k_dimerisation": -1, "k_import": -0.49}
    names = {"STAT5": "cytoplasmic STAT5", "pSTAT5": "phosphorylated STAT5"}
    names |= {"dimer": "cytoplasmic dimer", "nuclear_dimer": "nuclear dimer"}
    for name in ("nominal", "cycling"):
        if name == "cycling":
            reactions["nuclear_export"] = ("nuclear_dimer -> 2 STAT5", "k_export * nuclear_dimer")
            exponents["k_export"] = 0.42
        values = {key: round(10**exponent, 6) for key, exponent in exponents.items()}
        model = sbml(
            f"jakstat_{name}",
            species={"STAT5": 10**0.31, "pSTAT5": 0, "dimer": 0, "nuclear_dimer": 0},
            parameters=values,
            rules={"pEpoR": " + ".join([f"{points[0, 1]:g}", *ramps])},
            reactions=reactions,
            names=names,
            time_unit=60,
        )
        scales = {"scale_pSTAT": -0.21, "scale_tSTAT": -0.34}
        write_problem(
            ROOT / "jakstat" / f"{name}.yaml",
            model,
            files=SHARED,
            conditions=ONE_CONDITION,
            observables=[
                observable("pSTAT", "scale_pSTAT * (pSTAT5 + 2 * dimer)"),
                observable("tSTAT", "scale_tSTAT * (STAT5 + pSTAT5 + 2 * dimer)"),
            ],
            measurements=[
                measurement(r.observable, r.time_min, r.value, noiseParameters=r.sd)
                for r in source("jakstat").itertuples()
            ],
            parameters=[parameter(k, v, (1e-3, 1e3)) for k, v in values.items()]
            + [around(key, round(10**exponent, 6)) for key, exponent in scales.items()],
        )


def write_epor():
    values = {"Epo_0": 1347.49, "Bmax": 496.154, "k_on": 1.12315e-4, "k_off": 0.0806861}
    values |= {"k_turnover": 0.0160125, "k_uptake": 0.0554601, "k_recycling": 0.000578004}
    values |= {"k_decay_inside": 0.00127266, "k_decay_outside": 0.0119882}
    species = {"Epo": "Epo_0", "EpoR": "Bmax", "Epo_EpoR": 0, "Epo_EpoR_inside": 0}
    species |= {"degraded_inside": 0, "degraded_outside": 0}
    reactions = {
        "binding": ("Epo + EpoR -> Epo_EpoR", "k_on * Epo * EpoR"),
        "unbinding": ("Epo_EpoR -> Epo + EpoR", "k_off * Epo_EpoR"),
        "receptor_delivery": ("-> EpoR", "k_turnover * Bmax"),
        "receptor_removal": ("EpoR ->", "k_turnover * EpoR"),
        "uptake": ("Epo_EpoR -> Epo_EpoR_inside", "k_uptake * Epo_EpoR"),
        "recycling": ("Epo_EpoR_inside -> Epo + EpoR", "k_recycling * Epo_EpoR_inside"),
        "decay_inside": ("Epo_EpoR_inside -> degraded_inside", "k_decay_inside * Epo_EpoR_inside"),
        "decay_outside": (
            "Epo_EpoR_inside -> degraded_outside",
            "k_decay_outside * Epo_EpoR_inside",
        ),
    }
    flaw = {"clearance_by_receptor": ("Epo ->", "k_clearance * EpoR * Epo")}
    flawed = values | {"k_clearance": 1e-5}
    pools = {
        "Epo_medium": ("Epo + degraded_outside", 0.00842),
        "Epo_surface": ("Epo_EpoR", 0.0478),
        "Epo_cells": ("Epo_EpoR_inside + degraded_inside", 0.0554),
    }
    write_pair(
        "epor",
        sbml("epor", species=species, parameters=values, reactions=reactions, time_unit=60),
        sbml("epor", species=species, parameters=flawed, reactions=reactions | flaw, time_unit=60),
        flawed,
        set(values) - {"Epo_0"},
        conditions=ONE_CONDITION,
        observables=[
            observable(
                k, f"offset + scale * ({pool}) / Epo_0", f"sd_{k}", observableTransformation="log10"
            )
            for k, (pool, _) in pools.items()
        ],
        measurements=[
            measurement(r.observable, r.time_min, r.value, replicateId=r.replicate)
            for r in source("epor").itertuples()
        ],
        parameters=[parameter("scale", 0.97983, (0.1, 10)), parameter("offset", 1e-5)]
        + [parameter(f"sd_{k}", sd, (1e-3, 1)) for k, (_, sd) in pools.items()],
    )


def write_pinene():
    species = {"alpha_pinene": 100, "dipentene": 0, "allo_ocimene": 0, "pyronene": 0, "dimer": 0}
    steps = {
        "to_dipentene": ("alpha_pinene", "dipentene", 5.92585e-5),
        "to_allo_ocimene": ("alpha_pinene", "allo_ocimene", 2.96340e-5),
        "to_pyronene": ("allo_ocimene", "pyronene", 2.04728e-5),
        "to_dimer": ("allo_ocimene", "dimer", 27.4469e-5),
        "from_dimer": ("dimer", "allo_ocimene", 3.99798e-5),
    }

    def model(names):
        values = {f"k_{k}": steps[k][2] for k in names}
        reactions = {
            k: (f"{a} -> {b}", f"k_{k} * {a}") for k, (a, b, _) in steps.items() if k in names
        }
        return sbml("pinene", species=species, parameters=values, reactions=reactions, time_unit=60)

    values = {f"k_{key}": rate for key, (_, _, rate) in steps.items()}
    write_pair(
        "pinene",
        model(list(steps)),
        model([key for key in steps if key != "to_allo_ocimene"]),
        values,
        values,
        conditions=ONE_CONDITION,
        observables=[
            observable(f"{s}_obs", s, "sd", f"{s.replace('_', '-')} (%)") for s in species
        ],
        measurements=[
            measurement(f"{r.species}_obs", r.time_min, r.percent)
            for r in source("pinene").query("run == 1").itertuples()
        ],
        parameters=[parameter("sd", 0.705, (0.01, 100))],
    )


def write_simulated(system, correct, flawed, values, estimated, observables, times):
    tables = simulated_measurements(
        ROOT / system / "correct.yaml", correct, values, observables, times
    )
    write_pair(system, correct, flawed, values, estimated, **tables)


def write_gprotein():
    values = {"k_binding": 1.99864, "k_unbinding": 0.01, "k_synthesis": 4, "k_decay_free": 4e-4}
    values |= {"k_decay_bound": 4e-3, "k_activation": 1e-5, "k_hydrolysis": 0.11, "k_assembly": 1}
    species = {"R": 10000, "RL": 0, "G": 7000, "Ga": 0, "Gd": 3000, "Gbg": 3000}
    names = {"R": "receptor", "RL": "bound receptor", "G": "G protein trimer"}
    names |= {"Ga": "G alpha-GTP", "Gd": "G alpha-GDP", "Gbg": "G beta-gamma"}
    reactions = {
        "binding": ("R -> RL", "k_binding * R"),
        "unbinding": ("RL -> R", "k_unbinding * RL"),
        "synthesis": ("-> R", "k_synthesis"),
        "decay_free": ("R ->", "k_decay_free * R"),
        "decay_bound": ("RL ->", "k_decay_bound * RL"),
        "activation": ("G -> Ga + Gbg", "k_activation * RL * G"),
        "hydrolysis": ("Ga -> Gd", "k_hydrolysis * Ga"),
        "assembly": ("Gd + Gbg -> G", "k_assembly * Gd * Gbg"),
    }
    flaw = {"induction_of_Gd": ("-> Gd", "k_induction * RL")}
    flawed = values | {"k_induction": 3e-4}
    common = {"species": species, "names": names, "time_unit": 1}
    write_simulated(
        "gprotein",
        sbml("gprotein", parameters=values, reactions=reactions, **common),
        sbml("gprotein", parameters=flawed, reactions=reactions | flaw, **common),
        flawed,
        values,
        [observable(f"{s}_obs", s, name=names[s]) for s in species],
        [10, 30, 60, 120, 210, 300, 450, 600],
    )


def write_uvb():
    values = {"ks1": 0.23, "ks2": 4.0526, "ks3": 0.4397, "kdr1": 0.1, "kdr2": 0.2118, "kdr3": 1.246}
    values |= {"k1": 0.0043, "k2": 161.62, "ksr": 0.7537, "kdr3a": 0.9735, "kdr3b": 0.406}
    values |= {"ka1": 0.0372, "ka2": 0.0611, "ka3": 4.7207, "ka4": 10.1285}
    values |= {"kd1": 94.3524, "kd2": 50.6973, "kd3": 0.5508, "kd4": 1.1999}
    constants = {"UV": 1, "FHY3": 5, "n1": 3, "n2": 2, "n3": 3.5}
    species = {"CS": 0.2, "CD": 10, "CDCS": 2, "UVR8M": 0, "UCS": 0, "UVR8D": 20}
    species |= {"RUP": 0, "UR": 0, "HY5": 0.25, "DWD": 20, "CDW": 0}
    reactions = {
        "CS_synthesis": ("-> CS", "ks1 * (1 + UV * n3 * (HY5 + FHY3))"),
        "CS_decay": ("CS ->", "kdr1 * (1 + n1 * UV) * CS"),
        "RUP_synthesis": ("-> RUP", "ks2 * (1 + UV * UCS)"),
        "RUP_decay": ("RUP ->", "kdr2 * RUP"),
        "dimerisation": ("2 UVR8M -> UVR8D", "k1 * UVR8M^2"),
        "UCS_binding": ("2 CS + 2 UVR8M <-> UCS", "ka1 * CS^2 * UVR8M^2 - kd1 * UCS"),
        "CDCS_binding": ("2 CS + CD <-> CDCS", "ka2 * CS^2 * CD - kd2 * CDCS"),
        "UR_binding": ("UVR8M + RUP -> UR", "ka3 * UVR8M * RUP"),
        "redimerisation": ("2 UR -> UVR8D + 2 RUP", "kd3 * UR^2"),
        "HY5_synthesis": ("-> HY5", "ks3 * (1 + n2 * UV)"),
        "HY5_decay": (
            "HY5 <->",
            "kdr3 * HY5 * (CDCS / (kdr3a + CDCS) + CDW / (kdr3b + CDW) - UCS / (ksr + UCS))",
        ),
        "CDW_binding": ("CD + DWD <-> CDW", "ka4 * CD * DWD - kd4 * CDW"),
    }
    whole = reactions | {"monomerisation": ("UVR8D -> 2 UVR8M", "k2 * UVR8D")}
    kept = {k: v for k, v in values.items() if k != "k2"}
    sums = {"UVR8_monomer_total": "2 * UCS + UVR8M + UR", "COP1_total": "2 * UCS + 2 * CDCS + CS"}
    sums |= {f"{s}_obs": s for s in ("UVR8D", "HY5", "UVR8M")}
    write_simulated(
        "uvb",
        sbml("uvb", species=species, parameters=values | constants, reactions=whole),
        sbml("uvb", species=species, parameters=kept | constants, reactions=reactions),
        values,
        {"ks1", "ks2", "ks3"},
        [observable(key, formula) for key, formula in sums.items()],
        [0.01, 0.05, 0.25, 1, 2, 4, 6],
    )


def write_dream6():
    values = {k: float(v) for k, v in source("dream6", "parameters").to_numpy()}

    def repression(site, protein):
        return f"1 / (1 + (p{protein} / v{site}_Kd)^v{site}_h)"

    def activation(site, protein):
        return f"(p{protein} / v{site}_Kd)^v{site}_h * {repression(site, protein)}"

    regulation = {1: "1", 5: repression(6, 4), 6: repression(7, 4)}
    regulation[2] = f"{activation(2, 1)} * {repression(5, 6)}"
    regulation[3] = f"{activation(3, 1)} * {repression(4, 2)}"
    regulation[4] = f"{activation(1, 1)} * {repression(8, 5)}"

    def model(regulation, values):
        reactions = {}
        for i in range(1, 7):
            reactions[f"transcription{i}"] = (f"-> mrna{i}", f"pro{i}_strength * {regulation[i]}")
            reactions[f"mrna{i}_decay"] = (f"mrna{i} ->", f"mrna{i}")
            reactions[f"translation{i}"] = (f"-> p{i}", f"rbs{i}_strength * mrna{i}")
            reactions[f"p{i}_decay"] = (f"p{i} ->", f"p_degradation_rate * p{i}")
        species = {f"mrna{i}": 0 for i in range(1, 7)} | {f"p{i}": 1 for i in range(1, 7)}
        return sbml("dream6", species=species, parameters=values, reactions=reactions)

    flawed = values | {"v9_Kd": 5, "v9_h": 2}
    measured = [*(f"p{i}" for i in range(1, 7)), "mrna2"]
    write_simulated(
        "dream6",
        model(regulation, values),
        model(regulation | {5: f"{regulation[5]} * {repression(9, 3)}"}, flawed),
        flawed,
        {f"pro{i}_strength" for i in range(1, 7)},
        [observable(f"{s}_obs", s, f"sqrt(0.1^2 + (0.2 * {s})^2)") for s in measured],
        [2, 5, 10, 15, 20],
    )


MOTIFS = {
    "chain": "12 23",
    "fan": "12 13",
    "feed_forward": "12 13 23",
    "feedback3": "12 23 31",
    "regulated_pair": "12 13 23 32",
    "regulating_pair": "12 21 13 23",
    "triad": "12 21 13 31 23 32",
    "bifan": "13 14 23 24",
    "biparallel": "12 13 24 34",
    "feedback4": "12 23 34 41",
}


def write_motifs():
    for name, wiring in MOTIFS.items():
        nodes = sorted(set(wiring) - {" "})
        values, reactions = {}, {}
        for i in nodes:
            values |= {f"k_basal{i}": 0.2, f"k_decay{i}": 0.2 + int(i) / 10}
            reactions[f"basal{i}"] = (f"-> x{i}", f"k_basal{i}")
            reactions[f"decay{i}"] = (f"x{i} ->", f"k_decay{i} * x{i}")
        for i, j in wiring.split():
            values[f"k_{i}_to_{j}"] = 1.0
            reactions[f"x{i}_to_x{j}"] = (f"-> x{j}", f"k_{i}_to_{j} * x{i} / (1 + x{i})")
        values = {key: round(value, 3) for key, value in values.items()}
        species = {f"x{i}": 3 if i == "1" else 0.1 for i in nodes}
        model = sbml(name, species=species, parameters=values, reactions=reactions)
        path = ROOT / "motifs" / f"{name}.yaml"
        observables = [observable(f"{s}_obs", s) for s in species]
        tables = simulated_measurements(
            path, model, values, observables, [0.5, 1, 2, 3, 4, 6, 8, 10]
        )
        files = {"conditions": "conditions.tsv", "observables": f"observables{len(nodes)}.tsv"}
        write_problem(
            path, model, files=files, parameters=[around(k, v) for k, v in values.items()], **tables
        )
    for kind in ("observables", "measurements"):
        (ROOT / "motifs" / SHARED[kind]).unlink()


if __name__ == "__main__":
    writers = [write_hog, write_jakstat, write_epor, write_pinene]
    writers += [write_gprotein, write_uvb, write_dream6, write_motifs]
    for write in writers:
        if write.__name__.removeprefix("write_") in sys.argv[1:] or not sys.argv[1:]:
            write()
