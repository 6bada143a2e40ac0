"""The HOG model of Schaber et al. 2012. Units: s, fL, uM, MPa; NaCl in M."""

from builder import sbml

PUBLISHED = {
    "k_sln1": 0.075474,
    "Ki_sln1": 0.00940584,
    "hill_sln1": 0.345701,
    "k_pbs2_dephos": 0.607124,
    "k_sho1": 0.00459138,
    "Ki_sho1": 0.297524,
    "hill_sho1": 2.0793,
    "k_sho1_release": 0.00226722,
    "k_hog1_by_pbs2": 42.6396538263077,
    "k_hog1_by_sho1": 48.0003902091319,
    "k_hog1_dephos": 1.78587,
    "k_transcription": 18.1824,
    "Km_transcription": 0.506878,
    "k_translation": 9.06781e-5,
    "k_glycerol": 680.818,
    "k_hog1_on_glycerol": 46.8363,
    "Km_glycerol": 0.420741,
    "k_fps1_closure": 0.00529124,
    "Ki_fps1": 0.0811033,
    "hill_fps1": 0.628719,
}

_PER_MOLECULE = 1e21 / (6.022e23 * 29.5)
_CONSTANTS = {
    "Sln1_active": 1,
    "Sho1_active": 1,
    "NaCl": 0.4,
    "shock_time": 600,
    "volume_0": 29.5,
    "Hog1_total": 6788 * _PER_MOLECULE,
    "Pbs2_total": 2160 * _PER_MOLECULE,
    "Sho1_total": 2330 * _PER_MOLECULE,
    "Fps1_total": 907 * _PER_MOLECULE,
    "phosphatase_0": 769 * _PER_MOLECULE,
    "Gpd1_0": 807 * _PER_MOLECULE,
    "mRNA_0": 0.034,
    "RT": 1e-9 * 8.314 * 303.15,
}


def _glycerol_rate(enzyme, hog1):
    activity = f"{enzyme} * (1 + k_hog1_on_glycerol * {hog1})"
    return f"k_glycerol * {activity} / (Km_glycerol + {activity})"


def _feedback(branch, hog1):
    return f"(1 + ({hog1} / Ki_{branch})^hill_{branch})"


# Concentrations and constants that hold the unstressed cell at rest.
_REST = {
    "area_0": "(36 * pi)^(1/3) * 50^(2/3)",
    "Hog1PP_0": "0.8 * 0.0223 * Hog1_total",
    "Hog1P_0": "(sqrt(Hog1PP_0 * (4 * Hog1_total - 3 * Hog1PP_0)) - Hog1PP_0) / 2",
    "kinase_0": "k_hog1_dephos * phosphatase_0 * Hog1PP_0 / Hog1P_0 / (Sln1_active + Sho1_active)",
    "Pbs2P_0": "kinase_0 * Sln1_active / k_hog1_by_pbs2",
    "Sho1_Pbs2P_0": "kinase_0 * Sho1_active / k_hog1_by_sho1",
    "Pbs2_0": "Pbs2_total - Pbs2P_0 - Sho1_Pbs2P_0",
    "Sho1_0": "Sho1_total - Sho1_Pbs2P_0",
    "basal_sln1": (
        f"k_pbs2_dephos * phosphatase_0 * Pbs2P_0 * {_feedback('sln1', 'Hog1PP_0')}"
        " / (k_sln1 * Pbs2_0)"
    ),
    "basal_sho1": (
        f"k_sho1_release * Sho1_Pbs2P_0 * {_feedback('sho1', 'Hog1PP_0')}"
        " / (k_sho1 * Pbs2_0 * Sho1_0)"
    ),
    "k_mRNA_decay": "k_transcription * Hog1PP_0 / ((Km_transcription + Hog1PP_0) * mRNA_0)",
    "k_Gpd1_decay": "k_translation * mRNA_0 / Gpd1_0",
    "k_fps1_opening": f"0.5 * k_fps1_closure * {_feedback('fps1', 'Hog1PP_0')}",
    "k_export": f"volume_0 * {_glycerol_rate('Gpd1_0', 'Hog1PP_0')} / (0.5 * area_0 * 178200)",
}
_RULES = {
    "area": "(36 * pi)^(1/3) * (cell + 20.5)^(2/3)",
    "turgor": "max(0, 14.3 * ln((cell + 20.5) / 50) + 0.61)",
    "osmolarity_in": "(glycerol + (80000 + 0.61 / RT) * volume_0) / cell",
    "osmolarity_out": (
        "glycerol_out / 50000 + 258200 + 1.86e6 * NaCl"
        " * piecewise(1 - exp(-max(0, time - shock_time) / 10), time >= shock_time, 0)"
    ),
    "shrinkage": "1 - area / area_0",
    "active_Hog1": "Hog1PP / cell",
    "kinase": "(k_hog1_by_pbs2 * Pbs2P + k_hog1_by_sho1 * Sho1_Pbs2P) / cell",
    "phosphatase": "phosphatase_0 * volume_0 / cell",
}
_SPECIES = {
    "Hog1": "(Hog1_total - Hog1P_0 - Hog1PP_0) * volume_0",
    **{name: f"{name}_0 * volume_0" for name in ("Hog1P", "Hog1PP", "Pbs2", "Pbs2P", "Sho1")},
    **{name: f"{name}_0 * volume_0" for name in ("Sho1_Pbs2P", "mRNA", "Gpd1")},
    "glycerol": 180000 * 29.5,
    "glycerol_out": 1800 * 50000,
    "Fps1_open": "Fps1_total / 2",
    "Fps1_closed": "Fps1_total / 2",
}
_REACTIONS = {
    "sln1_branch": (
        "Pbs2 -> Pbs2P",
        (
            "Sln1_active * k_sln1 * max(0, shrinkage + basal_sln1) * Pbs2"
            f" / {_feedback('sln1', 'active_Hog1')}"
        ),
    ),
    "pbs2_dephos": ("Pbs2P -> Pbs2", "k_pbs2_dephos * phosphatase * Pbs2P"),
    "sho1_branch": (
        "Pbs2 + Sho1 -> Sho1_Pbs2P",
        (
            "Sho1_active * k_sho1 * max(0, shrinkage + basal_sho1) * Pbs2 * Sho1 / cell"
            f" / {_feedback('sho1', 'active_Hog1')}"
        ),
    ),
    "sho1_release": ("Sho1_Pbs2P -> Pbs2 + Sho1", "k_sho1_release * Sho1_Pbs2P"),
    "hog1_phos": ("Hog1 -> Hog1P", "kinase * Hog1"),
    "hog1p_dephos": ("Hog1P -> Hog1", "k_hog1_dephos * phosphatase * Hog1P"),
    "hog1p_phos": ("Hog1P -> Hog1PP", "kinase * Hog1P"),
    "hog1pp_dephos": ("Hog1PP -> Hog1P", "k_hog1_dephos * phosphatase * Hog1PP"),
    "transcription": ("-> mRNA", "k_transcription * Hog1PP / (Km_transcription + active_Hog1)"),
    "mRNA_decay": ("mRNA ->", "k_mRNA_decay * mRNA"),
    "translation": ("-> Gpd1", "k_translation * mRNA"),
    "Gpd1_decay": ("Gpd1 ->", "k_Gpd1_decay * Gpd1"),
    "glycerol_production": (
        "-> glycerol",
        f"cell * {_glycerol_rate('(Gpd1 / cell)', 'active_Hog1')}",
    ),
    "glycerol_export": (
        "glycerol <-> glycerol_out",
        "Fps1_open / Fps1_total * k_export * area * (glycerol / cell - glycerol_out / 50000)",
    ),
    "fps1_closure": (
        "Fps1_open -> Fps1_closed",
        "k_fps1_closure * Fps1_open / (1 + (turgor / 0.61)^2)",
    ),
    "fps1_opening": (
        "Fps1_closed -> Fps1_open",
        f"k_fps1_opening * Fps1_closed / {_feedback('fps1', 'active_Hog1')}",
    ),
}
# The over-complex rivals of Hasdemir et al. 2015, with rate laws of our choice.
EXTRAS = {
    "k_fps1_decay_by_hog1": ("Fps1_open ->", "k_fps1_decay_by_hog1 * active_Hog1 * Fps1_open"),
    "k_fps1_production": ("-> Fps1_open", "k_fps1_production * Fps1_total"),
    "k_fps1_decay_by_gpd1": ("Fps1_open ->", "k_fps1_decay_by_gpd1 * Gpd1 / cell * Fps1_open"),
}
OBSERVABLES = {
    "Hog1PP_percent": ("Hog1PP (%)", "100 * Hog1PP / (0.8 * Hog1_total * volume_0)"),
    "mRNA_percent": ("GPD1 mRNA (%)", "3.4 * mRNA / (mRNA_0 * volume_0)"),
    "Gpd1_percent": ("Gpd1 protein (%)", "19.9 * Gpd1 / (Gpd1_0 * volume_0)"),
    "glycerol_percent": ("Glycerol (%)", "17 * glycerol / (180000 * volume_0)"),
}


def model(extras=()):
    return sbml(
        "hog",
        species=_SPECIES,
        amounts=_SPECIES,
        parameters=PUBLISHED | _CONSTANTS | dict.fromkeys(extras, 0),
        rules=_REST | _RULES,
        rates={"cell": "-0.013 * area * (turgor + RT * (osmolarity_out - osmolarity_in))"},
        reactions=_REACTIONS | {name.removeprefix("k_"): EXTRAS[name] for name in extras},
        volume=29.5,
        names={"cell": "osmotic volume"},
        time_unit=1,
    )
