"""What the studies show of a design."""

import pandas as pd

from petabval.errors import listing
from petabval.studies import SRCV, PlantedCases, SchemeCases


def cv_study_verdict(result: SchemeCases) -> list[str]:
    summary, true = result.summary, result.summary["model"].iloc[0]
    stratified = summary[summary["scheme"] == SRCV].set_index("model")
    if len(stratified) == 1:
        schemes = summary["scheme"].nunique()
        return [f"{true} was fitted to data simulated from itself, in {schemes} schemes."]
    sentences = []
    if pd.notna(share := stratified["recommended"][true]):
        sentences.append(
            f"With stratified folds, cv would recommend the true model in {share:.0f} % of"
            f" {stratified['realisations'][true]} simulated data sets."
        )
    for rival, own in stratified.drop(index=true).iterrows():
        sentence = (
            f"By the percentage error, stratified folds preferred {rival} to the true model in"
            f" {own['wrong_decisions']:.0f} % of {own['realisations']} simulated data sets"
        )
        others = summary["wrong_decisions"][
            (summary["model"] == rival) & (summary["scheme"] != SRCV)
        ]
        if len(others):
            sentence += f"; hold-out schemes did so in {others.min():.0f} to {others.max():.0f} %"
        sentences.append(f"{sentence}.")
    return sentences


def hidden_study_verdict(result: PlantedCases) -> list[str]:
    sentences = []
    for row in result.summary[result.summary["method"] == "bden"].itertuples():
        sentence = f"At {row.noise:.1%} noise BDEN found {row.found:.0%} of the planted inputs"
        if pd.notna(row.false_alarms):
            sentence += f", and raised a false alarm in {row.false_alarms:.0%} of the cases without"
        if row.undecided > 0:
            sentence += f". It left {row.undecided:.0%} of all cases undecided"
        sentences.append(f"{sentence}.")
    if len(unseen := result.cases["stateId"][~result.cases["visible"]].unique()):
        sentences.append(f"The data cannot see {listing(unseen)}.")
    return sentences


def hidden_study_table(result: PlantedCases) -> pd.DataFrame:
    scores = ["auc_median", "auc_mean", "brier_median", "brier_mean"]
    rates = ["found", "false_alarms", "undecided", "coverage"]
    return result.summary[["method", "noise", *scores, *rates]]


def repair_study_verdict(result: PlantedCases) -> list[str]:
    sentences = []
    for noise, cases in result.cases.groupby("noise"):
        means = cases.groupby("method")[["found", "first"]].mean()
        if pd.notna(found := means["found"]["repair"]):
            sentences.append(
                f"At {noise:.1%} noise repair would advise an edit of the planted interaction in"
                f" {found:.0%} of the cases."
            )
        sentences.append(
            f"At {noise:.1%} noise the refits ranked it first in {means['first']['repair']:.0%},"
            f" and the paper's correlations in {means['first']['correlations']:.0%}."
        )
    return sentences
