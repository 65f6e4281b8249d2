"""What `python -m benchmarks` times. A case's name begins with its command or function.

A line is a `cogmaps` command or Python code. In it, `{n}` is the size, `out` is an empty folder and `root` is
this repository. A name such as `bandit-{n}` is a folder that the line of that name in `INPUTS` has filled.
"""

from typing import NamedTuple


class Case(NamedTuple):
    name: str
    line: str
    sizes: tuple[int, ...] = (0,)
    unit: str = "people"
    is_first_run: bool = False  # its cache of compiled code is empty


PRELUDE = "import cogmaps, numpy as np; draws = np.random.default_rng({seed}).standard_normal; "
_SIMULATE = "cogmaps simulate --participants {n} --seed {seed} --out out/trials.csv"
_ARMS = "--model rw --arms 2 --rounds 5 --trials 40 --noise-sd 30 --set temperature=0.3"
_SERVE = "from benchmarks.served import serve_simulated; serve_simulated('out', {n})"
_OWN, _EXAMPLES = "root/benchmarks/own_models.py", "root/examples/my_models.py"

# Tables are the same for both commits. Each commit makes its own fits and studies.
TABLES = {
    "bandit": _SIMULATE,
    "arms": f"{_SIMULATE} {_ARMS}",
    "two_step": f"{_SIMULATE} --task two-step",
    "maze": f"{_SIMULATE} --task maze --model successor",
    "wu2020": "cogmaps data wu2020 {authors_files} --out out",
}
INPUTS = TABLES | {
    "fit": "cogmaps fit bandit-{n}/trials.csv --out out",
    "two_step_fit": "cogmaps fit two_step-{n}/trials.csv --models model-free --out out",
    "study": _SERVE,
}


def _fit(kind: str, table: str, sizes: tuple[int, ...], options: str = "") -> Case:
    return Case(f"fit, {kind}", f"cogmaps fit {table}-{{n}}/trials.csv {options} --out out", sizes)


def _study(command: str, options: str = "") -> Case:
    return Case(f"study {command}", f"cogmaps study {command} study-{{n}} {options}", (1, 10))


def _call(call: str, sizes: tuple[int, ...] = (0,), unit: str = "people", before: str = "") -> Case:
    return Case(f"cogmaps.{call.partition('(')[0]}", f"{before}cogmaps.{call}", sizes, unit)


_FEW, _MANY = (4, 200), (4, 2000)
_LIKE = "like='fit-{n}'"
_DIFFERENCE = "--model gp --difference length_scale=0.5"
_TRIALS = "'bandit-{n}/trials.csv'"
_REGRESSION = (
    "import pandas as pd; rows = pd.DataFrame(draws((20 * {n}, 2)), columns=['x', 'y']); "
    "rows['participant'] = rows.index // 20; "
)

COMMANDS = (
    Case("--help", "cogmaps --help"),
    Case("demo, first run", "cogmaps demo --out out", is_first_run=True),
    Case("demo", "cogmaps demo --out out"),
    _fit("bandit", "bandit", _FEW),
    _fit("no report", "bandit", (4, 1000), "--no-report"),
    _fit("two-step", "two_step", (4, 60)),
    _fit("maze", "maze", (3, 30)),
    _fit("hierarchical", "arms", (10, 100), "--models rw --hierarchical --no-report"),
    _fit("network", "arms", (4, 60), "--models rw,network --no-report"),
    _fit("own learner", "bandit", _FEW, f"--models {_EXAMPLES}:Smoothing --no-report"),
    Case("fit, Wu et al.", "cogmaps fit wu2020-0/trials.csv --out out"),
    Case("report", "cogmaps report fit-{n}", _FEW),
    Case("models", "cogmaps models"),
    Case("simulate", _SIMULATE, _MANY),
    Case("score", "cogmaps score --like fit-{n} --model gp", _FEW),
    Case("check, first run", f"cogmaps check {_EXAMPLES}:Smoothing", is_first_run=True),
    Case("recover", "cogmaps recover --models gp,bmt --participants {n} --out out", (10, 200)),
    Case("power, difference", f"cogmaps power {_DIFFERENCE} --participants 10,{{n}} --out out", (20, 80)),
    Case(
        "power, models", "cogmaps power --models gp,bmt --participants 10,{n} --rounds 3 --out out", (20, 40)
    ),
    Case(
        "regressors",
        "cogmaps regressors bandit-{n}/trials.csv --like fit-{n} --model gp --onset trial --run round "
        "--out out",
        _FEW,
    ),
    Case("maps", "cogmaps maps --like fit-{n} --model gp --out out", _FEW),
    Case("paradigm", "cogmaps paradigm latent-learning --set subjects={n} --out out", (20, 1000), "rats"),
    Case(
        "train", "cogmaps train dyna-q --env cogmaps/Maze-v0 --steps {n} --out out", (5000, 300_000), "steps"
    ),
    Case("data wu2020", TABLES["wu2020"]),
    Case("reproduce wu2020", "cogmaps reproduce wu2020 {authors_files} --no-mcmc --out out"),
    Case("study init", "cogmaps study init out"),
    Case("study serve", _SERVE, (1, 4)),
    Case("study rehearse", "cogmaps study rehearse study-1 --participants {n} --out out", (1, 2)),
    *map(_study, ("status", "due", "bonuses", "people")),
    _study("reopen", "simulated1"),
    _study("withdraw", "simulated1"),
    _study("export", "--out out"),
    _study("backup", "--out out/copy.db"),
)
FUNCTIONS = (
    _call(f"fit('arms-{{n}}/trials.csv', '{_OWN}:DualRate')", (4, 60)),
    _call(f"read_trials({_TRIALS})", _MANY),
    _call("simulate(task='two-step', participants={n})", _MANY),
    _call(f"score({_TRIALS}, 'gp', {_LIKE})", _FEW),
    _call("write_report('fit-{n}', participant='simulated-1')", _FEW),
    _call("list_models()"),
    _call(f"check_model('{_OWN}:Hybrid', task='two-step')"),
    _call("recover('hybrid', task='two-step', participants={n})", (10, 200)),
    _call("power('rw', slope={{'learning_rate': 0.1}}, arms=2, participants={n})", (20, 60)),
    _call(f"regressors({_TRIALS}, 'gp', {_LIKE}, onset='trial', run='round')", _FEW),
    _call(f"maps({_TRIALS}, 'gp', {_LIKE})", _FEW),
    _call("plot.scores('fit-{n}')", _FEW),
    _call("plot.parameter('fit-{n}', 'length_scale', model='gp')", _FEW),
    _call("plot.curves('fit-{n}')", _FEW),
    _call("plot.choices('fit-{n}', 'simulated-1', model='gp')", _FEW),
    _call("plot.stays('two_step_fit-{n}')", (4, 60)),
    _call("plot.recovery(cogmaps.recover('gp', participants={n}), 'length_scale')", (10, 200)),
    *(
        _call(f"stats.{test}(draws({{n}}), draws({{n}}))", (20, 2000))
        for test in ("ttest", "wilcoxon", "mann_whitney", "pearson", "kendall")
    ),
    _call("stats.mixed_anova(draws(({n}, 3)), np.arange({n}) % 2)", (20, 2000)),
    _call("stats.two_way_anova(draws({n}), np.arange({n}) % 2, np.arange({n}) % 3)", (20, 2000)),
    _call("stats.compare_models(draws(({n}, 5)))", (20, 20_000)),
    _call("stats.mixed_regression('y ~ x + (1 | participant)', rows)", (10, 200), before=_REGRESSION),
    *(
        _call(f"stats.{measure}(draws(({{n}}, {{n}})))", (20, 200), "cells a side")
        for measure in ("autocorrelogram", "gridness")
    ),
)
CASES = COMMANDS + FUNCTIONS
