"""A methods paragraph that says what was done in this fit, with its references."""

from collections.abc import Container, Iterable, Mapping
from typing import Any

import pandas as pd

from cogmaps.fitting.network import SHARES
from cogmaps.report import fit_network
from cogmaps.report.page import Note, Section
from cogmaps.report.rule_sections import describe_rules
from cogmaps.results.folder import Results

_COMPARISON_REFERENCES = (
    "Rigoux, L., Stephan, K. E., Friston, K. J., & Daunizeau, J. (2014). Bayesian model selection for group "
    "studies - revisited. NeuroImage, 84, 971-985.",
    "Stephan, K. E., Penny, W. D., Daunizeau, J., Moran, R. J., & Friston, K. J. (2009). Bayesian model "
    "selection for group studies. NeuroImage, 46, 1004-1017.",
)
_SAMPLING_REFERENCES = (
    "Barnard, J., McCulloch, R., & Meng, X.-L. (2000). Modeling covariance matrices in terms of standard "
    "deviations and correlations, with application to shrinkage. Statistica Sinica, 10, 1281-1311.",
    "Vehtari, A., Gelman, A., Simpson, D., Carpenter, B., & Bürkner, P.-C. (2021). Rank-normalization, "
    "folding, and localization: An improved R-hat for assessing convergence of MCMC. Bayesian Analysis, 16, "
    "667-718.",
)
_PROPAGATION_REFERENCES = (
    "Minka, T. P. (2001). Expectation propagation for approximate Bayesian inference. Proceedings of the "
    "17th Conference on Uncertainty in Artificial Intelligence, 362-369.",
    "Satterthwaite, F. E. (1946). An approximate distribution of estimates of variance components. "
    "Biometrics Bulletin, 2, 110-114.",
)
_SEARCHES = {
    "newton": "a scan of the learning parameters that refines each promising minimum, with the choice "
    "weights found by Newton's method",
    "de": "differential evolution (SciPy; 200 generations)",
}


def methods_section(results: Results, about_models: str, references: Iterable[str]) -> Section:
    """`about_models` and `references` come from the task."""
    run, count = results.run, results.fits["participant"].nunique()
    search = _SEARCHES[run["options"]["optimizer"]]
    each = "each participant" + " in each condition" * (len(results.conditions) > 1)
    about_rules, rule_references = describe_rules(results)
    references = (*references, *rule_references)
    sentences = [
        f"We modelled {count:,} {results.people(count)} with cogmaps {run['cogmaps_version']}.",
        about_models,
        about_rules,
        (_sampling if run.get("group_model") else _propagation)(results)
        if results.is_hierarchical
        else f"We fitted {each} by {estimator(run['models'])}, using {search}.",
        *(describe_parameters(name, model, results.fits.columns) for name, model in run["models"].items()),
        f"Predictions were cross-validated by leaving out {_folds(results)}, and summarised as R² = 1 - "
        "(held-out negative log likelihood) / (that of uniform random choice).",
    ]
    if results.is_hierarchical:
        references = (
            *references,
            *(_SAMPLING_REFERENCES if run.get("group_model") else _PROPAGATION_REFERENCES),
        )
        sentences.append(
            "For each fold, the group distribution was estimated again from training data alone."
        )
    if len(run["models"]) > 1:
        references = (*references, *_COMPARISON_REFERENCES)
        sentences.append(
            "Models were compared by predictive protected exceedance probabilities (Stephan et al., 2009; "
            "Rigoux et al., 2014), with held-out log likelihoods in place of the log evidence."
        )
    if SHARES in results.tables:
        sentences.append(fit_network.METHODS)
    provenance = f"Seed {run['seed']}. The input's sha256 is {run['input_sha256']}."
    return Section("Methods", [Note(" ".join(filter(None, sentences))), *sorted(set(references)), provenance])


def _correlated(results: Results) -> str:
    if (table := results.tables.get("group_correlations")) is None:
        return ""
    in_full = table.loc[table["kind"] == "parameters", "model"].unique()
    values = "all of a person's values"
    if not len(in_full):
        values = "a person's values of one parameter"
    elif len(in_full) < len(results.run["group_model"]["sampling"]):
        values += f" in {', '.join(in_full)}, and otherwise those of one parameter,"
    return f"We let {values} correlate, each pair with a uniform prior (Barnard et al., 2000)."


def _sampling(results: Results) -> str:
    options, sampling = results.run["options"], results.run["group_model"]["sampling"]
    effects = results.tables["group_effects"]
    terms = (
        effects.loc[effects["kind"] != "intercept", "term"]
        .str.replace(r"\[.*?\](?=:|$)", "", regex=True)
        .unique()
    )
    diagnosed = pd.concat([table[["r_hat", "ess"]] for table in results.tables.values() if "r_hat" in table])
    runs = "; ".join(
        f"{name}: {own['chains']} chains of {own['draws']:,} draws after warm-up"
        for name, own in sampling.items()
    )
    sentences = [
        "We fitted a hierarchical model in which each parameter, logit-transformed between its bounds (after "
        "taking logs, for scale parameters), was normally distributed over participants.",
        f"Means were regressed on {', '.join(terms)}"
        + f" (formulas: {'; '.join(options['formula'])})" * bool(options["formula"])
        + "."
        if len(terms)
        else "",
        "Means, and slopes for one SD of a predictor, had Normal(0, 2) priors.",
        "SDs had half-normal priors with scale 1.5; where they could differ by group or condition, their "
        "logs were normal around such a value with an SD of 0.8.",
        _correlated(results),
        f"The posterior was sampled by Metropolis-within-Gibbs ({runs}). Over the reported group results, "
        f"the largest R-hat was {diagnosed['r_hat'].max():.3f} and the least bulk effective sample size "
        f"{diagnosed['ess'].min():,.0f} (Vehtari et al., 2021).",
        "Estimates are posterior medians with central 95% intervals, and p is twice the smaller "
        "posterior tail.",
    ]
    return " ".join(filter(None, sentences))


def _propagation(results: Results) -> str:
    """How folders of format 1 were pooled."""
    column, has_conditions = results.run["options"]["group"], len(results.conditions) > 1
    cells = " and ".join([f"level of {column}"] * bool(column) + ["condition"] * has_conditions)
    is_repeated = results.fits.duplicated(["participant", "model"]).any()
    return (
        "We fitted a hierarchical model in which each parameter, logit-transformed between its bounds (after "
        "taking logs, for scale parameters), was normally distributed over participants"
        + f", with a mean and a spread for each {cells}" * bool(cells)
        + " and a participant effect shared by conditions" * int(is_repeated)
        + ". It was estimated by expectation propagation (Minka, 2001) with adaptive importance sampling and "
        "weak priors on the means and spreads. Individual estimates are posterior medians. Group means and "
        "their differences were estimated within the model, with Satterthwaite's (1946) degrees of freedom."
        + " Differences between groups had sandwich standard errors."
        * bool(column)
    )


def _folds(results: Results) -> str:
    blocks, trials = (
        "one of five consecutive blocks of choices at a time, while learning from all trials",
        results.trials,
    )
    if trials.task != "bandit":
        return blocks
    is_single = trials.table.groupby(["participant", "condition"], observed=True)["round"].nunique() == 1
    return (
        blocks
        if is_single.all()
        else "one round at a time" + f" (for a single round, {blocks})" * int(is_single.any())
    )


def estimator(models: Mapping[str, Any]) -> str:
    """How separate fits of these models, as `run.json` has them, are made."""
    has_priors = any(spec.get("prior") for model in models.values() for spec in model["parameters"].values())
    return "maximum a posteriori" if has_priors else "maximum likelihood"


def describe_parameters(model: str, stored: Mapping[str, Any], set_by_user: Container[str]) -> str:
    """A sentence on bounds, priors, ties and fixed values; what a default of 0 turns off goes unsaid."""
    described = []
    for name, spec in stored["parameters"].items():
        if "tied_to" in spec:
            described.append(f"{name} equal to {spec['tied_to']}")
        elif "low" in spec:
            prior = f" with a {spec['prior']} prior" if spec["prior"] else ""
            described.append(f"{name} in [{spec['low']:.3g}, {spec['high']:.3g}]{prior}")
        elif spec["fixed"] or name in set_by_user or name == "initial_value":
            described.append(f"{name} fixed at {spec['fixed']:g}")
    return f"The model {model} had {', '.join(described)}." if described else ""
